/* The report's table of all ranks' records. */
#include "base/collective.h"
#include "base/usage.h"
#include "report/report.h"

/* The largest first, which puts the levels of a multigrid in order. */
static int CompareUsages(const void *first, const void *second)
{
  const UsageKey *left = &((const Usage *)first)->key, *right = &((const Usage *)second)->key;

  if (left->rows != right->rows) return left->rows > right->rows ? -1 : 1;
  if (left->columns != right->columns) return left->columns > right->columns ? -1 : 1;
  return memcmp((const char *)left, (const char *)right, sizeof(*left));
}

static PetscInt MergeRanks(Usage usages[], PetscInt total)
{
  PetscInt count = 0;

  if (total) qsort(usages, (size_t)total, sizeof(Usage), CompareUsages);
  for (const Usage *next = usages; next < usages + total; next++) {
    if (!count || CompareUsages(&usages[count - 1], next)) usages[count++] = *next;
    Usage *row = &usages[count - 1];

    row->calls            = PetscMax(row->calls, next->calls);
    row->engine_calls     = PetscMax(row->engine_calls, next->engine_calls);
    row->seconds          = PetscMax(row->seconds, next->seconds);
    row->exchange_seconds = PetscMax(row->exchange_seconds, next->exchange_seconds);
    if (next->format_entries <= row->format_entries) continue;
    row->format_entries = next->format_entries;
    memcpy(row->format, next->format, sizeof(row->format));
  }
  return count;
}

static PetscErrorCode PrintRow(PetscViewer viewer, const Usage *row, bool csv)
{
  const UsageKey     *key      = &row->key;
  const UsageTraffic *traffic  = &key->traffic;
  const char         *strategy = !traffic->strategy[0] ? "-" : row->engine_calls ? traffic->strategy : "petsc";
  const double        messages = row->engine_calls ? traffic->messages : traffic->standard_messages;
  const double        bytes    = row->engine_calls ? traffic->bytes : traffic->standard_bytes;
  char                line[512];

  /* Not through PETSc's printf, which adds a point to whole numbers. */
  (void)snprintf(line, sizeof(line),
                 csv ? "%s,%lld,%lld,%lld,%lld,%s,%lld,%s,%.0f,%.0f,%.0f,%.0f,%.3e,%.3e,%.3e"
                     : "%-11s %9lld %9lld %10lld %5lld %-8s %6lld %-9s %8.0f %8.0f %10.0f %10.0f %9.2e %9.2e %9.2e",
                 key->operation, (long long)key->rows, (long long)key->columns, (long long)key->entries,
                 (long long)key->ranks, row->format[0] ? row->format : "-", (long long)row->calls, strategy, messages,
                 traffic->standard_messages, bytes, traffic->standard_bytes, traffic->predicted_seconds,
                 row->exchange_seconds / (double)PetscMax(row->calls, 1), row->seconds);
  return PetscViewerASCIIPrintf(viewer, "%s\n", line);
}

static PetscErrorCode PrintAdvice(PetscViewer viewer, bool csv, bool everywhere)
{
  const char *advice = "Add -nodeaware, which reaches every AIJ matrix and every scatter.";
  PetscBool   typed;

  PetscFunctionBegin;
  PetscCall(PetscOptionsHasName(NULL, NULL, "-mat_type", &typed));
  if (typed)
    advice = "-mat_type reaches only matrices that read their options. Add -nodeaware, which reaches every AIJ matrix "
             "and every scatter.";
  if (everywhere)
    advice = "The program multiplied by no AIJ matrix, and used no parallel scatter twice. If it uses another type of "
             "matrix, try -mat_type aij or -dm_mat_type aij.";
  PetscCall(
      PetscViewerASCIIPrintf(viewer, "%snodeaware was loaded, but nothing used it. %s\n", csv ? "# " : "", advice));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static bool IsListed(const Usage *row)
{
  return row->engine_calls || strncmp(row->key.operation, "SF", 2) != 0;
}

static PetscErrorCode PrintTable(PetscViewer viewer, const Usage rows[], PetscInt count, bool csv, bool everywhere)
{
  int64_t listed = 0, unlisted_calls = 0;

  PetscFunctionBegin;
  for (const Usage *row = rows; row < rows + count; row++) listed += IsListed(row);
  if (csv)
    PetscCall(PetscViewerASCIIPrintf(
        viewer, "operation,rows,columns,entries,ranks,format,calls,strategy,messages,standard_messages,"
                "bytes,standard_bytes,predicted_seconds,measured_seconds,total_seconds\n"));
  else if (listed)
    PetscCall(PetscViewerASCIIPrintf(
        viewer,
        "nodeaware report. Messages and bytes are between nodes, in one call; times are the slowest rank's.\n"
        "%-11s %9s %9s %10s %5s %-8s %6s %-9s %8s %8s %10s %10s %9s %9s %9s\n",
        "operation", "rows", "columns", "entries", "ranks", "format", "calls", "strategy", "messages", "standard",
        "bytes", "standard", "predicted", "measured", "total s"));
  for (const Usage *row = rows; row < rows + count; row++) {
    if (IsListed(row)) PetscCall(PrintRow(viewer, row, csv));
    else unlisted_calls += row->calls;
  }
  if (!listed) PetscCall(PrintAdvice(viewer, csv, everywhere));
  else if (unlisted_calls && !csv)
    PetscCall(PetscViewerASCIIPrintf(viewer,
                                     "Not listed: %" PetscInt64_FMT
                                     " operations of scatters that PETSc served alone, such as those used once.\n",
                                     unlisted_calls));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode ReportPrintTable(PetscViewer viewer, bool csv, bool everywhere)
{
  Usage   *mine, *usages;
  PetscInt count, total, *to_rank_zero;

  PetscFunctionBegin;
  PetscCall(UsageFinish(&mine, &count));
  PetscCall(PetscCalloc1(count, &to_rank_zero));
  PetscCall(SendToRanks(PETSC_COMM_WORLD, count, to_rank_zero, sizeof(Usage), mine, &total, &usages));
  PetscCall(PetscFree(to_rank_zero));
  PetscCall(PetscFree(mine));
  if (PetscGlobalRank == 0) PetscCall(PrintTable(viewer, usages, MergeRanks(usages, total), csv, everywhere));
  PetscCall(PetscFree(usages));
  PetscFunctionReturn(PETSC_SUCCESS);
}
