#include "machine.h"

Machine machine = {.node_size      = 32,
                   .leaf_nodes     = 16,
                   .spines         = 8,
                   .latency        = 0.9e-6,
                   .overhead       = 0.18e-6,
                   .bandwidth      = 12.38e9,
                   .node_rate      = 50e6,
                   .eager_bytes    = 16384,
                   .handover       = 0.3e-6,
                   .read           = 0.05e-6,
                   .copy_bandwidth = 4e9,
                   .entry          = 2e-9};

static PetscErrorCode ReadCount(const char option[], const char text[], PetscInt *value)
{
  PetscFunctionBegin;
  PetscCall(PetscOptionsGetInt(NULL, NULL, option, value, NULL));
  PetscCheck(*value > 0, PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE, "%s, the %s, must be positive", option, text);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ReadReal(const char option[], PetscReal *value)
{
  PetscFunctionBegin;
  PetscCall(PetscOptionsGetReal(NULL, NULL, option, value, NULL));
  PetscCheck(*value > 0, PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE, "%s must be positive", option);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MachineSetFromOptions(void)
{
  PetscFunctionBegin;
  PetscCall(ReadCount("-node_size", "ranks of a node", &machine.node_size));
  PetscCall(ReadCount("-leaf_nodes", "nodes under a leaf switch", &machine.leaf_nodes));
  PetscCall(ReadCount("-spines", "switches above the leaves", &machine.spines));
  PetscCall(ReadReal("-latency", &machine.latency));
  PetscCall(ReadReal("-overhead", &machine.overhead));
  PetscCall(ReadReal("-bandwidth", &machine.bandwidth));
  PetscCall(ReadReal("-node_rate", &machine.node_rate));
  PetscCall(ReadReal("-eager_bytes", &machine.eager_bytes));
  PetscCall(ReadReal("-handover", &machine.handover));
  PetscCall(ReadReal("-read", &machine.read));
  PetscCall(ReadReal("-copy_bandwidth", &machine.copy_bandwidth));
  PetscCall(ReadReal("-entry", &machine.entry));
  PetscCheck(machine.latency >= 2 * machine.overhead, PETSC_COMM_SELF, PETSC_ERR_ARG_INCOMP,
             "-latency includes the -overhead at both ends");
  PetscFunctionReturn(PETSC_SUCCESS);
}
