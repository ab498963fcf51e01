#include "pencil/transpose/move_request.h"

enum {
  /* Long enough that bandwidth counts and latency does not; short enough to be in cache when it is sent. */
  PIPELINE_BYTES = 256 << 10
};

/* clang-format off */
const MoveBackend move_backends[BACKEND_COUNT] = {
  /*                      name           plan            destroy            begin              end */
  [BACKEND_AUTO]       = {"auto",        .fallback = BACKEND_SHARED},
  [BACKEND_SHARED]     = {"shared",      SharedPlan,     NULL,              SharedBegin,       SharedEnd,
                          .shares_memory = true, .fallback = BACKEND_P2P},
  [BACKEND_ALLTOALLV]  = {"alltoallv",   AlltoallvPlan,  NULL,              AlltoallvBegin,    AlltoallvEnd,
                          .is_collective = true},
  [BACKEND_P2P]        = {"p2p",         NULL,           NULL,              PointToPointBegin, PointToPointEnd,
                          .split_bytes = 0},
  [BACKEND_PIPELINED]  = {"pipelined",   NULL,           NULL,              PipelinedBegin,    PointToPointEnd,
                          .split_bytes = PIPELINE_BYTES},
  [BACKEND_AGGREGATED] = {"aggregated",  AggregatedPlan, AggregatedDestroy, AggregatedBegin,   AggregatedEnd,
                          .shares_memory = true, .joins_nodes = true, .fallback = BACKEND_SHARED},
  [BACKEND_GPUMPI]     = {"gpumpi",      NULL,           NULL,              DirectBegin,       DirectEnd,
                          .transport = TRANSPORT_GPUMPI, .fallback = BACKEND_P2P},
  [BACKEND_NCCL]       = {"nccl",        NULL,           NULL,              DirectBegin,       DirectEnd,
                          .transport = TRANSPORT_NCCL, .fallback = BACKEND_P2P},
  [BACKEND_NVSHMEM]    = {"nvshmem",     PutsPlan,       PutsDestroy,       PutsBegin,         PutsEnd,
                          .transport = TRANSPORT_NVSHMEM, .fallback = BACKEND_P2P},
  [BACKEND_NVSHMEM_PIPELINED] = {"nvshmem_pipelined", PutsPlan, PutsDestroy, PutsPipelinedBegin, PutsEnd,
                          .split_bytes = PIPELINE_BYTES, .most_parts = WINDOW_PARTS,
                          .transport = TRANSPORT_NVSHMEM, .fallback = BACKEND_P2P},
};
/* clang-format on */
