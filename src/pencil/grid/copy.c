#include "pencil/grid/copy.h"

#include "node/pool.h"

#ifdef __SSE2__
  #include <immintrin.h>
#endif

#define SPECIALISED static inline __attribute__((always_inline))

enum {
  /* A tile reads and writes stretches of several cache lines, and fits in the L1 cache. */
  TILE_WRITE_BYTES = 256,
  STREAMED_ROWS    = 16,
  /* Rows a power of two apart share a set of the L1 cache, which holds no more than this. */
  DIRECT_ROWS     = 8,
  PREFETCH_BYTES  = 2048, /* about a memory latency ahead */
  SHORT_ROW_BYTES = 4096,
  LINE_DOUBLES    = CACHE_LINE_BYTES / sizeof(double)
};

const PetscInt natural_order[3] = {0, 1, 2};

/* Three nested loops, innermost first. Strides are in bytes. */
typedef struct {
  const char *from;
  char       *to;
  size_t      point_bytes, count[3], from_stride[3], to_stride[3];
} Loops;

static Loops LoopsOver(RegionCopy copy, const PetscInt axes[3])
{
  const size_t bytes = (size_t)copy.dof * sizeof(PetscScalar);
  Loops loops = {.from = (const char *)copy.from + (size_t)LayoutOffset(copy.from_layout, copy.region.start) * bytes,
                 .to   = (char *)copy.to + (size_t)LayoutOffset(copy.to_layout, copy.region.start) * bytes,
                 .point_bytes = bytes};

  for (int i = 0; i < 3; i++) {
    loops.count[i]       = (size_t)copy.region.count[axes[i]];
    loops.from_stride[i] = (size_t)copy.from_layout->stride[axes[i]] * bytes;
    loops.to_stride[i]   = (size_t)copy.to_layout->stride[axes[i]] * bytes;
  }
  return loops;
}

/* Only whole cache lines are streamed, since a part of one would have to be read back. */
SPECIALISED void Write(char *to, const char *from, size_t bytes, bool streaming)
{
#ifdef __SSE2__
  const size_t head = -(uintptr_t)to % CACHE_LINE_BYTES;

  if (streaming && bytes >= head + CACHE_LINE_BYTES) {
    size_t done = head;

    if (head) memcpy(to, from, head);
    for (; done + CACHE_LINE_BYTES <= bytes; done += CACHE_LINE_BYTES) {
  #pragma GCC unroll 4
      for (size_t part = 0; part < CACHE_LINE_BYTES; part += sizeof(__m128i))
        _mm_stream_si128((__m128i *)(to + done + part), _mm_loadu_si128((const __m128i *)(from + done + part)));
    }
    if (done < bytes) memcpy(to + done, from + done, bytes - done);
    return;
  }
#endif
  memcpy(to, from, bytes);
}

/* The processor's own prefetcher finds a row too late, if it is short and lies apart from the last. */
static void CopyPlaneOfRows(char *to, size_t to_stride, const char *from, size_t from_stride, size_t rows, size_t bytes,
                            bool streaming)
{
  const size_t ahead      = 1 + PREFETCH_BYTES / bytes;
  const bool   is_short   = bytes<SHORT_ROW_BYTES, reads_apart = from_stride> 2 * bytes,
             writes_apart = !streaming && to_stride > 2 * bytes;

  for (size_t row = 0; row < rows; row++, to += to_stride, from += from_stride) {
    for (size_t done = 0; is_short && (reads_apart || writes_apart) && row + ahead < rows && done < bytes;
         done += CACHE_LINE_BYTES) {
      if (reads_apart) __builtin_prefetch(from + ahead * from_stride + done, 0);
      if (writes_apart) __builtin_prefetch(to + ahead * to_stride + done, 1);
    }
    Write(to, from, bytes, streaming);
  }
}

static void CopyRows(Loops loops, bool streaming)
{
  size_t row_bytes = loops.count[0] * loops.point_bytes;

  for (int i = 1; i < 3 && loops.from_stride[i] == row_bytes && loops.to_stride[i] == row_bytes; i++) {
    row_bytes *= loops.count[i];
    loops.count[i] = 1;
  }
  const int inner = loops.count[1] > 1 ? 1 : 2, outer = 3 - inner;
  for (size_t plane = 0; plane < loops.count[outer]; plane++)
    CopyPlaneOfRows(loops.to + plane * loops.to_stride[outer], loops.to_stride[inner],
                    loops.from + plane * loops.from_stride[outer], loops.from_stride[inner], loops.count[inner],
                    row_bytes, streaming);
}

#ifdef __SSE2__
/* Two rows of a cache line of doubles become eight rows of two. */
SPECIALISED void TurnLines(const char *from, size_t from_stride, char *to, size_t to_stride)
{
  #pragma GCC unroll 4
  for (size_t row = 0; row < LINE_DOUBLES; row += 2) {
    const __m128d first  = _mm_loadu_pd((const double *)from + row),
                  second = _mm_loadu_pd((const double *)(from + from_stride) + row);

    _mm_storeu_pd((double *)(to + row * to_stride), _mm_unpacklo_pd(first, second));
    _mm_storeu_pd((double *)(to + (row + 1) * to_stride), _mm_unpackhi_pd(first, second));
  }
}
#endif

/* Reads `width` rows of `height` points, and writes `height` rows of `width`. Prefetches the tile that lies `ahead`. */
SPECIALISED void Turn(const char *from, size_t from_stride, char *to, size_t to_stride, size_t width, size_t height,
                      size_t bytes, size_t ahead)
{
  size_t column = 0;

#ifdef __SSE2__
  for (; bytes == sizeof(double) && column + 2 <= width; column += 2) {
    const char *first = from + column * from_stride;
    size_t      row   = 0;

    for (; row + LINE_DOUBLES <= height; row += LINE_DOUBLES) {
      if (ahead) __builtin_prefetch(first + row * bytes + ahead, 0, 2);
      if (ahead) __builtin_prefetch(first + row * bytes + ahead + from_stride, 0, 2);
      TurnLines(first + row * bytes, from_stride, to + row * to_stride + column * bytes, to_stride);
    }
    for (; row < height; row++)
      for (size_t i = 0; i < 2; i++)
        memcpy(to + row * to_stride + (column + i) * bytes, first + i * from_stride + row * bytes, bytes);
  }
#endif
  for (; column < width; column++) {
    for (size_t done = 0; ahead && done < height * bytes; done += CACHE_LINE_BYTES)
      __builtin_prefetch(from + column * from_stride + done + ahead, 0, 2);
    for (size_t row = 0; row < height; row++)
      memcpy(to + row * to_stride + column * bytes, from + column * from_stride + row * bytes, bytes);
  }
}

/* A target that stays in cache takes the points directly. A streamed one needs whole lines, which a buffer gathers. */
SPECIALISED void CopyTiles(const Loops *loops, size_t bytes, bool streaming)
{
  enum {
    BUFFER_STRIDE = TILE_WRITE_BYTES + CACHE_LINE_BYTES
  };
  _Alignas(CACHE_LINE_BYTES) char buffer[STREAMED_ROWS * BUFFER_STRIDE];
  const size_t                    most = TILE_WRITE_BYTES / bytes, rows = streaming ? STREAMED_ROWS : DIRECT_ROWS,
               from_stride = loops->from_stride[0], to_stride = loops->to_stride[1];

  for (size_t plane = 0; plane < loops->count[2]; plane++) {
    for (size_t column = 0; column < loops->count[0]; column += most) {
      const size_t width = PetscMin(most, loops->count[0] - column);
      const size_t ahead =
          column + most < loops->count[0] ? most * from_stride : loops->from_stride[2] - column * from_stride;

      for (size_t row = 0; row < loops->count[1]; row += rows) {
        const size_t height = PetscMin(rows, loops->count[1] - row);
        const char  *from   = loops->from + plane * loops->from_stride[2] + column * from_stride + row * bytes;
        char        *to     = loops->to + plane * loops->to_stride[2] + row * to_stride + column * bytes;

        if (streaming) Turn(from, from_stride, buffer, BUFFER_STRIDE, width, height, bytes, ahead);
        else Turn(from, from_stride, to, to_stride, width, height, bytes, 0);
        for (size_t i = 0; streaming && i < height; i++)
          Write(to + i * to_stride, buffer + i * BUFFER_STRIDE, width * bytes, true);
      }
    }
  }
}

#ifdef __x86_64__
/* Four rows of four doubles, as their four columns. */
__attribute__((target("avx"))) SPECIALISED void LoadTurned(const char *from, size_t stride, __m256d columns[4])
{
  #pragma GCC unroll 2
  for (size_t half = 0; half < 4; half += 2) {
    const double *row  = (const double *)from + half;
    const size_t  step = stride / sizeof(double);
    const __m256d even = _mm256_loadu2_m128d(row + 2 * step, row),
                  odd  = _mm256_loadu2_m128d(row + 3 * step, row + step);

    columns[half]     = _mm256_unpacklo_pd(even, odd);
    columns[half + 1] = _mm256_unpackhi_pd(even, odd);
  }
}

/* A square of doubles that is a cache line wide, so that no line is needed twice. */
__attribute__((target("avx"))) SPECIALISED void TurnSquare(const char *from, size_t from_stride, char *to,
                                                           size_t to_stride)
{
  #pragma GCC unroll 2
  for (size_t row = 0; row < LINE_DOUBLES; row += 4) {
    __m256d left[4], right[4];

    LoadTurned(from + row * sizeof(double), from_stride, left);
    LoadTurned(from + row * sizeof(double) + 4 * from_stride, from_stride, right);
  #pragma GCC unroll 4
    for (size_t i = 0; i < 4; i++) {
      _mm256_storeu_pd((double *)(to + (row + i) * to_stride), left[i]);
      _mm256_storeu_pd((double *)(to + (row + i) * to_stride) + 4, right[i]);
    }
  }
}

__attribute__((target("avx"))) static void CopySquares(const Loops *loops)
{
  const size_t from_stride = loops->from_stride[0], to_stride = loops->to_stride[1], bytes = sizeof(double);
  const size_t width  = loops->count[0] / LINE_DOUBLES * LINE_DOUBLES,
               height = loops->count[1] / LINE_DOUBLES * LINE_DOUBLES;

  for (size_t plane = 0; plane < loops->count[2]; plane++) {
    const char *from = loops->from + plane * loops->from_stride[2];
    char       *to   = loops->to + plane * loops->to_stride[2];

    for (size_t row = 0; row < height; row += LINE_DOUBLES) {
      for (size_t column = 0; column < width; column += LINE_DOUBLES) {
        TurnSquare(from + column * from_stride + row * bytes, from_stride, to + row * to_stride + column * bytes,
                   to_stride);
      }
      Turn(from + width * from_stride + row * bytes, from_stride, to + row * to_stride + width * bytes, to_stride,
           loops->count[0] - width, LINE_DOUBLES, bytes, 0);
    }
    Turn(from + height * bytes, from_stride, to + height * to_stride, to_stride, loops->count[0],
         loops->count[1] - height, bytes, 0);
  }
}
#endif

static void CopyTurned(const Loops *loops, bool streaming)
{
  const size_t bytes = loops->point_bytes;

#ifdef __x86_64__
  if (bytes == sizeof(double) && !streaming && __builtin_cpu_supports("avx")) {
    CopySquares(loops);
    return;
  }
#endif
  if (bytes == 4) CopyTiles(loops, 4, streaming);
  else if (bytes == 8) CopyTiles(loops, 8, streaming);
  else if (bytes == 16) CopyTiles(loops, 16, streaming);
  else if (bytes == 24) CopyTiles(loops, 24, streaming);
  else if (bytes <= TILE_WRITE_BYTES / 2) CopyTiles(loops, bytes, streaming);
  else
    for (size_t plane = 0; plane < loops->count[2]; plane++)
      Turn(loops->from + plane * loops->from_stride[2], loops->from_stride[0], loops->to + plane * loops->to_stride[2],
           loops->to_stride[1], loops->count[0], loops->count[1], bytes, 0);
}

void CopyRegion(RegionCopy copy, bool streaming)
{
  const PetscInt written = copy.to_layout->order[0], read = copy.from_layout->order[0];

  if (!BoxPoints(copy.region)) return;
  if (written == read) CopyRows(LoopsOver(copy, copy.to_layout->order), streaming);
  else {
    const Loops loops = LoopsOver(copy, (PetscInt[]){written, read, 3 - written - read});

    CopyTurned(&loops, streaming);
  }
#ifdef __SSE2__
  /* A release does not order streamed writes. */
  if (streaming) _mm_sfence();
#endif
}

void CopyPatches(Box region, PetscInt dof, PetscInt count, const Patch patches[], Field to)
{
  for (const Patch *patch = patches; patch < patches + count; patch++)
    CopyRegion((RegionCopy){BoxIntersection(region, patch->layout.box), dof, &patch->layout, to.layout, patch->values,
                            to.values},
               false);
}

static void AddRegion(RegionCopy copy)
{
  if (!BoxPoints(copy.region)) return;
  const Loops  loops = LoopsOver(copy, copy.to_layout->order);
  const size_t dof = (size_t)copy.dof, step = loops.from_stride[0] / sizeof(PetscScalar);

  for (size_t plane = 0; plane < loops.count[2]; plane++) {
    for (size_t row = 0; row < loops.count[1]; row++) {
      const PetscScalar *from =
          (const PetscScalar *)(loops.from + plane * loops.from_stride[2] + row * loops.from_stride[1]);
      PetscScalar *to = (PetscScalar *)(loops.to + plane * loops.to_stride[2] + row * loops.to_stride[1]);

      if (step == dof)
        for (size_t i = 0; i < loops.count[0] * dof; i++) to[i] += from[i];
      else
        for (size_t i = 0; i < loops.count[0] * dof; i++) to[i] += from[i / dof * step + i % dof];
    }
  }
}

PetscErrorCode CopyRegionOnHost(RegionCopy copy, CopyMode mode)
{
  if (mode == COPY_ADDING) AddRegion(copy);
  else CopyRegion(copy, mode == COPY_STREAMING);
  return PETSC_SUCCESS;
}

bool RegionIsContiguous(Box region, const Layout *layout, const PetscInt order[3])
{
  int64_t points = 1;

  for (int i = 0; i < 3; points *= region.count[order[i++]])
    if (region.count[order[i]] > 1 && layout->stride[order[i]] != points) return false;
  return true;
}
