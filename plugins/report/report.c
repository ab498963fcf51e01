/* Reads -nodeaware_report, and prints the report in PetscFinalize(). */
#include "report/report.h"

#include "base/receipt.h"
#include "base/usage.h"
#include "register.h"

static PetscViewer       viewer;
static PetscViewerFormat format;

static PetscErrorCode Report(void)
{
  const bool csv = format == PETSC_VIEWER_ASCII_CSV;

  PetscFunctionBegin;
  if (!csv) PetscCall(ReportPrintSummary(viewer, nodeaware_reach.everywhere));
  PetscCall(ReportPrintTable(viewer, csv, nodeaware_reach.everywhere));
  PetscCall(PetscViewerFlush(viewer));
  PetscCall(PetscViewerDestroy(&viewer));
  PetscCall(ProfileEnd());
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Opens the viewer at once, so that a bad one stops the run at its start. */
PetscErrorCode NodeAwareRegisterReport(void)
{
  PetscBool wanted, is_ascii;

  PetscFunctionBegin;
  PetscOptionsBegin(PETSC_COMM_WORLD, NULL, "nodeaware report options", "Sys");
  PetscCall(PetscOptionsViewer("-nodeaware_report", "Print what the library reached and missed, at the end", NULL,
                               &viewer, &format, &wanted));
  PetscOptionsEnd();
  if (!wanted && !ReceiptExists(RECEIPT_SOLVES)) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(ProfileBegin());
  if (!wanted) PetscFunctionReturn(PetscRegisterFinalize(ProfileEnd));
  PetscCall(PetscObjectTypeCompare((PetscObject)viewer, PETSCVIEWERASCII, &is_ascii));
  PetscCheck(is_ascii, PETSC_COMM_WORLD, PETSC_ERR_SUP,
             "-nodeaware_report needs an ASCII viewer, such as :report.csv:ascii_csv");
  usage_is_recorded = true;
  PetscCall(PetscRegisterFinalize(Report));
  PetscFunctionReturn(PETSC_SUCCESS);
}
