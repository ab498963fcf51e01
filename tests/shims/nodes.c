/* Preloaded where the launcher cannot emulate nodes. EMULATED_NODES lists the slots of each, which ranks fill in turn. */
#include <mpi.h>
#include <stdlib.h>

static int FindNode(const char list[], long rank)
{
  char *next = (char *)list;

  for (int node = 0;; node++) {
    if (!*next) {
      next = (char *)list;
      node = 0;
    }
    rank -= strtol(next, &next, 10);
    if (rank < 0) return node;
  }
}

__attribute__((visibility("default"))) int MPI_Comm_split_type(MPI_Comm comm, int split_type, int key, MPI_Info info,
                                                               MPI_Comm *newcomm)
{
  const char *list = getenv("EMULATED_NODES");
  int         rank;

  if (!list || split_type != MPI_COMM_TYPE_SHARED) return PMPI_Comm_split_type(comm, split_type, key, info, newcomm);
  (void)PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
  return PMPI_Comm_split(comm, FindNode(list, rank), key, newcomm);
}
