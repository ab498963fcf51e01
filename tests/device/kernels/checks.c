#include <complex.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "device/kernels/harness.h"
#include "kernels/executor.h"

#define HOST(twin) ((KernelScalar *)(twin).host)

static void CheckVectors(size_t count)
{
  const Twin y = RandomScalars(count), factors = RandomScalars(MAX_TERMS),
             dots            = NewTwin(MAX_TERMS * sizeof(KernelScalar));
  Twin      terms[MAX_TERMS] = {y};
  LinearSum sum              = {.count = count, .to = y.device, .constant = 2};

  for (int k = 0; k < MAX_TERMS; k++) {
    if (k) terms[k] = RandomScalars(count);
    sum.terms[k]   = terms[k].device;
    sum.factors[k] = HOST(factors)[k];
  }
  for (sum.term_count = 0; sum.term_count <= MAX_TERMS; sum.term_count += 4) {
    LAUNCH(sum, count, &sum);
    LinearSum on_host = sum;

    on_host.to = y.host;
    for (int k = 0; k < MAX_TERMS; k++) on_host.terms[k] = terms[k].host;
    ExecutorReference()->sum(&on_host, false);
    ExpectSame(y, 100, "a sum");
  }
  for (int conjugates = 0; conjugates < 2; conjugates++) {
    TRY(dots(count, y.device, MAX_TERMS, sum.terms, conjugates, dots.host));
    Upload(dots);
    memset(dots.host, 0, dots.bytes);
    for (int k = 0; k < MAX_TERMS; k++)
      for (size_t i = 0; i < count; i++)
        HOST(dots)[k] += HOST(y)[i] * (conjugates ? (KernelScalar)conj(HOST(terms[k])[i]) : HOST(terms[k])[i]);
    ExpectSame(dots, 1e4, "dots");
  }
  HOST(terms[1])[0] = HOST(terms[2])[0] = HOST(terms[2])[count / 2] = 0;
  for (int divides = 0; divides < 2; divides++) {
    Upload(terms[1 + divides]);
    Upload(terms[2]);
    LAUNCH(pointwise, count, &(Pointwise){count, y.device, terms[1].device, terms[2].device, divides});
    for (size_t i = 0; i < count; i++) {
      const KernelScalar left = HOST(terms[1])[i], right = HOST(terms[2])[i];

      HOST(y)[i] = !divides ? left * right : right == 0 ? left == 0 : left / right;
    }
    ExpectSame(y, 8, "a pointwise operation");
  }
}

/* A list of the multiples of the step, modulo the limit. */
static Twin List(size_t count, size_t step, size_t limit)
{
  const Twin list = NewTwin(count * sizeof(KernelIndex));

  for (size_t i = 0; i < count; i++) ((KernelIndex *)list.host)[i] = (KernelIndex)(i * step % limit);
  Upload(list);
  return list;
}

/* Each bit of the variant turns on one list, or adding. */
static void CheckRouting(int variant, size_t width)
{
  const size_t count = 301, each = variant & 2 ? 3 : 1, prime = 1009;
  const Twin   from = RandomScalars(prime * width), to = RandomScalars(prime * width);
  const Twin   targets = List(count, 7, prime), starts = List(count + 1, each, prime),
             sources = List(each * count, 11, 100);

  TRY(order(STREAM_MAIN, STREAM_HALO));
  TRY(route(&(Routing){count, width, variant & 1 ? targets.device : NULL, variant & 2 ? starts.device : NULL,
                       variant & 4 ? sources.device : NULL, from.device, to.device, variant & 8},
            count * width, STREAM_HALO));
  TRY(order(STREAM_HALO, STREAM_MAIN));
  for (size_t i = 0; i < count; i++) {
    for (size_t part = 0; part < width; part++) {
      KernelScalar *target = HOST(to) + (variant & 1 ? i * 7 % prime : i) * width + part;

      if (!(variant & 8)) *target = 0;
      for (size_t k = each * i; k < each * (i + 1); k++)
        *target += HOST(from)[(variant & 4 ? k * 11 % 100 : k) * width + part];
    }
  }
  ExpectSame(to, 0, "a routing");
  FreeArrays();
}

static void CheckBox(bool adds)
{
  const Twin    from = RandomScalars(4000), to = RandomScalars(4000);
  const BoxCopy box = {(size_t)2 * 3 * 5 * 7 * 4,
                       BOX_AXES,
                       {2, 3, 5, 7, 4},
                       {1000, 300, 50, 5, 1},
                       {1, 2, 7, 40, 300},
                       from.device,
                       to.device,
                       adds ? 1 : 0.5,
                       adds};

  LAUNCH(copy_box, box.count, &box);
  for (size_t a = 0; a < 2; a++)
    for (size_t b = 0; b < 3; b++)
      for (size_t c = 0; c < 5; c++)
        for (size_t d = 0; d < 7; d++)
          for (size_t e = 0; e < 4; e++) {
            KernelScalar *target = HOST(to) + a + 2 * b + 7 * c + 40 * d + 300 * e;

            *target = (adds ? *target : 0) + box.scale * HOST(from)[1000 * a + 300 * b + 50 * c + 5 * d + e];
          }
  ExpectSame(to, 0, "a box");
}

static void Multiply(const Cube *cube, Twin x, const KernelScalar addend[], Twin y)
{
  ExecutorReference()->multiply_csr(&cube->host, (RowList){cube->host.row_count, NULL},
                                    (Product){x.host, addend, y.host, false, NULL});
}

/* The first product starts from NaN, the second adds and has new values, and the third meets a NaN in x. */
static void CheckProduct(KernelIndex size)
{
  const Cube    cube = CreateCube(size, SPARSE_PRODUCT);
  const Twin    x = RandomScalars((size_t)cube.host.row_count), y = NewTwin(x.bytes);
  DeviceSparse *sparse;

  TRY(sparse_create(&cube.device, cube.entry_count, SPARSE_PRODUCT, &sparse));
  memset(y.host, 0xff, y.bytes);
  for (int step = 0; step < 3; step++) {
    if (step == 1) HOST(cube.values)[cube.entry_count / 2] = 9;
    if (step == 2) HOST(x)[0] = NAN;
    Upload(cube.values);
    Upload(x);
    Upload(y);
    TRY(sparse_apply(sparse, x.device, y.device, step == 1));
    Multiply(&cube, x, step == 1 ? y.host : NULL, y);
    ExpectSame(y, 16, "a product");
  }
  TRY(copy(y.host, y.device, y.bytes, STREAM_MAIN));
  TRY(sparse_apply(sparse, x.device, y.device, false));
  ExpectSame(y, 0, "a repeated product");
  device->sparse_destroy(sparse);
}

static void CheckTriangle(KernelIndex size, SparseUse use)
{
  const Cube    cube = CreateCube(size, use);
  DeviceSparse *sparse;

  TRY(sparse_create(&cube.device, cube.entry_count, use, &sparse));
  for (int step = 0; step < 2; step++) {
    const Twin solution = RandomScalars((size_t)cube.host.row_count), right_side = NewTwin(solution.bytes);

    Multiply(&cube, solution, use == SPARSE_UNIT_LOWER ? solution.host : NULL, right_side);
    Upload(right_side);
    LAUNCH(sum, (size_t)cube.host.row_count, &(LinearSum){.to = solution.device, .constant = NAN});
    TRY(sparse_apply(sparse, right_side.device, solution.device, false));
    ExpectSame(solution, 100, "a triangular solve");
  }
  device->sparse_destroy(sparse);
}

static Twin RandomReals(size_t count)
{
  Twin twin = RandomScalars(count);

  twin.bytes = count * sizeof(KERNEL_REAL);
  return twin;
}

/* Forward against the definition, then back to `length` times the input. */
static void CheckFourier(size_t length, bool is_real)
{
  const size_t   lines = 3, modes = is_real ? length / 2 + 1 : length, width = is_real ? 1 : 2;
  const Twin     points = RandomReals(lines * length * width), spectrum = RandomReals(lines * modes * 2);
  KERNEL_REAL   *in = points.host, *out = spectrum.host;
  DeviceFourier *plans[2];

  for (int back = 0; back < 2; back++)
    TRY(fourier_create((FourierKind)((is_real ? FOURIER_FROM_REAL : FOURIER_FORWARD) + back), length, lines,
                       &plans[back]));
  for (size_t k = 0; k < lines * modes; k++) {
    const KERNEL_REAL *line = in + k / modes * length * width;
    double complex     sum  = 0;

    for (size_t i = 0; i < length; i++)
      sum += (is_real ? line[i] : line[2 * i] + I * line[2 * i + 1]) *
             cexp(-2 * M_PI * I * (double)(k % modes * i % length) / (double)length);
    out[2 * k]     = (KERNEL_REAL)creal(sum);
    out[2 * k + 1] = (KERNEL_REAL)cimag(sum);
  }
  TRY(fourier_apply(plans[0], points.device, spectrum.device));
  ExpectSame(spectrum, 100, "a forward transform");
  TRY(fourier_apply(plans[1], spectrum.device, points.device));
  for (size_t i = 0; i < lines * length * width; i++) in[i] *= (KERNEL_REAL)length;
  ExpectSame(points, 100, "a backward transform");
  for (int back = 0; back < 2; back++) device->fourier_destroy(plans[back]);
}

/* One rank sends itself two messages, which must keep their order. */
static void CheckLink(void)
{
  const Twin  sent[] = {RandomScalars(5), RandomScalars(70000)}, received[] = {RandomScalars(5), RandomScalars(70000)};
  char        id[LINK_ID_BYTES];
  DeviceLink *link;

  TRY(link_make_id(id));
  TRY(link_open(id, 0, 1, &link));
  for (int count = 0; count <= 2; count += 2) {
    TRY(link_begin(link));
    for (int i = 0; i < count; i++) TRY(link_post(link, (LinkMessage){0, sent[i].device, sent[i].bytes}, false));
    for (int i = 0; i < count; i++) TRY(link_post(link, (LinkMessage){0, received[i].device, sent[i].bytes}, true));
    TRY(link_end(link));
  }
  TRY(link_poll(link));
  TRY(order(STREAM_HALO, STREAM_MAIN));
  for (int i = 0; i < 2; i++) ExpectSame((Twin){sent[i].host, received[i].device, sent[i].bytes}, 0, "a message");
  device->link_close(link);
}

static void CheckPinning(void)
{
  const size_t bytes = 1 << 20;
  const Twin   twin  = RandomScalars(bytes / sizeof(KernelScalar));
  void        *pages = aligned_alloc(bytes, bytes);

  if (!pages) abort();
  const bool is_pinned = device->pin(pages, bytes);
  if (!is_pinned) Skip("pinning, which the device declines");
  TRY(copy(pages, twin.device, bytes, STREAM_HALO));
  TRY(wait(STREAM_HALO));
  Expect(!memcmp(pages, twin.host, bytes), "a copy to pinned pages");
  if (is_pinned) device->unpin(pages);
  free(pages);
}

void CheckOperations(void)
{
  /* The last has more elements than a launch has threads. */
  const size_t counts[] = {1, 1000, 2200001}, lengths[] = {1, 2, 15, 64};

  for (size_t i = 0; i < (allocator == ALLOCATOR_PLAIN ? 3 : 2); i++, FreeArrays()) CheckVectors(counts[i]);
  for (int variant = 0; variant < 16; variant++) CheckRouting(variant, 1 + (size_t)variant % 3);
  for (int i = 0; i < 2; i++, FreeArrays()) {
    CheckBox(i);
    CheckProduct(i ? 23 : 1);
    CheckTriangle(i ? 23 : 2, SPARSE_UNIT_LOWER);
    CheckTriangle(i ? 23 : 1, SPARSE_UPPER);
    if (!device->fourier_create) Skip("Fourier transforms, which this back end does not have");
    for (size_t k = 0; device->fourier_create && k < 4; k++) CheckFourier(lengths[k], i);
  }
  if (!device->link_open) Skip("links, which this back end does not have");
  else if (allocator <= ALLOCATOR_STREAM) CheckLink();
  CheckPinning();
  FreeArrays();
}
