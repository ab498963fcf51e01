/*
  What a device offers. Its library, libnodeaware_NAME.so, exports NodeAwareDeviceTable(), and is loaded on demand.

  Unless a comment says otherwise, arrays lie in the device's memory, sizes are not zero, and a call only queues its
  work. Arguments that a call takes by address are read before it returns.
*/
#pragma once

#include "device/kernels/list.h"

/* NULL for success, or a sentence that lasts until the next call. */
typedef const char *Failure;

typedef enum {
  STREAM_MAIN, /* of every call that takes no stream */
  STREAM_HALO,
  STREAM_PETSC, /* on which PETSc's own vectors work at the moment; only for ordering */
  STREAM_COUNT
} Stream;

/* The host can use the last two as well, once the device has finished with them. */
typedef enum {
  ALLOCATOR_PLAIN,
  ALLOCATOR_STREAM, /* in the order of the main stream */
  ALLOCATOR_UNIFIED,
  ALLOCATOR_PINNED,
  ALLOCATOR_COUNT
} Allocator;

enum {
  LINK_ID_BYTES = 128
};

typedef enum {
  SPARSE_PRODUCT,
  SPARSE_UNIT_LOWER, /* its diagonal is not stored */
  SPARSE_UPPER
} SparseUse;

typedef enum {
  FOURIER_FORWARD,
  FOURIER_BACKWARD,
  FOURIER_FROM_REAL, /* gives length / 2 + 1 modes */
  FOURIER_TO_REAL    /* the first mode must be real, and for an even length the last */
} FourierKind;

typedef struct {
  int    rank;
  void  *data;
  size_t bytes;
} LinkMessage;

/* Sets a word on another rank. A symmetric address names the same place in any rank's copy of a block. */
typedef struct {
  int       rank;
  uint64_t *word;
  uint64_t  value;
} SymmetricSignal;

typedef struct {
  char model[96];
  char identity[16];   /* the same for all processes that use this device, and for no others on any node */
  bool shares_unified; /* the host may touch unified memory while a kernel runs */
} DeviceInfo;

typedef struct {
  Failure (*while_waiting)(void); /* every wait calls it again and again, and ends with its failure */
  /* For the work space of the vendor's libraries. It may give another allocator's memory if the device is full. */
  Failure (*allocate)(size_t bytes, Allocator *allocator, void **memory);
  const void *petsc_stream; /* the variable of that name, or NULL */
} DeviceHooks;

typedef struct DeviceSparse  DeviceSparse;
typedef struct DeviceFourier DeviceFourier;
typedef struct DeviceLink    DeviceLink;

// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define KERNEL_MEMBER(name, Task, ...) Failure (*name)(const Task *task, size_t count, Stream stream);

/* Differs between builds that cannot work together. */
#define DEVICE_FINGERPRINT                                                                                             \
  (sizeof(Device) << 16 | sizeof(KernelScalar) << 10 | sizeof(KERNEL_REAL) << 5 | sizeof(KernelIndex))

typedef struct {
  size_t      fingerprint;
  int         petsc_memory_type; /* the PetscMemType of PETSc's own vectors on such a device, or 0 */
  const char *petsc_stream;      /* the name of PETSc's variable for their stream, or NULL */
  const char *mpi_query;         /* the MPI function that says whether MPI can read its memory, or NULL */

  /* Gives how many devices there are, and the one that the process has chosen already, or -1. */
  Failure (*survey)(int *count, int *chosen);
  Failure (*open)(int number, DeviceHooks hooks, DeviceInfo *info);
  int (*current)(void); /* where the calling thread's work would go now */
  void (*close)(void);

  /* Aligned to 256 bytes. It succeeds with NULL if there is no room. */
  Failure (*allocate)(Allocator allocator, size_t bytes, void **memory);
  Failure (*release)(Allocator allocator, void *memory); /* after the main stream's work */
  /* Whole pages of the host's, to speed up copies. No harm is done if it fails. */
  bool (*pin)(void *memory, size_t bytes);
  void (*unpin)(void *memory);
  /* Either side may be the host's memory, which is then in use until the stream is waited for. */
  Failure (*copy)(void *to, const void *from, size_t bytes, Stream stream);
  Failure (*order)(Stream earlier, Stream later); /* what is queued on the first precedes what comes to the second */
  Failure (*wait)(Stream stream);

  /* Each runs `count` threads, or as many groups. */
  DEVICE_KERNELS(KERNEL_MEMBER, KERNEL_MEMBER)

  /* Waits, and gives the host up to MAX_DOTS sums of x times others[i], or times its conjugate. */
  Failure (*dots)(size_t count, const KernelScalar *x, int other_count, const KernelScalar *const others[],
                  bool conjugates, KernelScalar results[]);

  /* The matrix has entries, and lends its arrays. A product's values may change later; a triangle's may not. */
  Failure (*sparse_create)(const CsrMatrix *matrix, size_t entry_count, SparseUse use, DeviceSparse **sparse);
  /* y = A x, y += A x, or for a triangle y = A^-1 x. The two differ, and y is aligned to 16 bytes.
     The same input gives the same bits. */
  Failure (*sparse_apply)(DeviceSparse *sparse, const KernelScalar *x, KernelScalar *y, bool adds);
  void (*sparse_destroy)(DeviceSparse *sparse);

  /* Unnormalised transforms of lines that lie end to end, between two allocations. It may spoil its input. */
  Failure (*fourier_create)(FourierKind kind, size_t length, size_t line_count, DeviceFourier **fourier);
  Failure (*fourier_apply)(DeviceFourier *fourier, void *from, void *to);
  void (*fourier_destroy)(DeviceFourier *fourier);

  /* A link joins ranks that each have a device of their own. One makes the id, and all open it together. */
  Failure (*link_make_id)(char id[LINK_ID_BYTES]);
  Failure (*link_open)(const char id[LINK_ID_BYTES], int rank, int size, DeviceLink **link);
  /* The messages between a begin and its end leave together, on the halo stream. All ranks exchange in the same order,
     and a pair's messages match in their order. */
  Failure (*link_begin)(DeviceLink *link);
  Failure (*link_post)(DeviceLink *link, LinkMessage message, bool receives);
  Failure (*link_end)(DeviceLink *link);
  /* Tells of a fault in the network. The link then drops its messages, and is good only for closing. */
  Failure (*link_poll)(DeviceLink *link);
  void (*link_close)(DeviceLink *link); /* once the halo stream has been waited for */

  /* NVSHMEM's symmetric heap; all are NULL without it. A process has one, for all ranks, each with a device of its own.
     Opening, closing, allocating and releasing block, and all ranks call them in one order with the same arguments. */
  Failure (*symmetric_make_id)(char id[LINK_ID_BYTES]);
  Failure (*symmetric_open)(const char id[LINK_ID_BYTES], int rank, int size);
  void (*symmetric_close)(void);
  void *(*symmetric_allocate)(size_t bytes); /* zeros, or NULL if there is no room */
  void (*symmetric_release)(void *block);    /* once the streams have been waited for */
  /* Both arrays are symmetric, and the other rank must have signalled that it has finished with the target. The signal
     tells that this put has arrived, and nothing of any other. The stream's later work may change the source. */
  Failure (*symmetric_put)(void *to, const void *from, size_t bytes, SymmetricSignal signal, Stream stream);
  Failure (*symmetric_signal)(SymmetricSignal signal, Stream stream);
  Failure (*symmetric_await)(uint64_t *word, uint64_t least, Stream stream); /* holds the stream, not the host */
} Device;

typedef const Device                                *DeviceTableFn(void);
__attribute__((visibility("default"))) DeviceTableFn NodeAwareDeviceTable;
