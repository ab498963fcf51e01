#include "pencil/fft/real_maps.h"

typedef void MapsFn(size_t n, bool is_sine, RealMaps *maps);

static MapRow OneTerm(size_t source, double weight)
{
  return (MapRow){{(uint32_t)source}, {(PetscReal)weight}};
}

/* Of a real spectrum's half: the real part of mode k times the factor. */
static MapRow RealPart(size_t n, size_t k, double real, double imaginary)
{
  const size_t stored = k <= n / 2 ? k : n - k;

  return (MapRow){{(uint32_t)(2 * stored), (uint32_t)(2 * stored + 1)},
                  {(PetscReal)real, (PetscReal)(stored == k ? -imaginary : imaginary)}};
}

/* Makhoul's order has the even points first, and then the odd ones backwards. */
static size_t PlaceOfPoint(size_t n, size_t point)
{
  return point % 2 ? n - 1 - point / 2 : point / 2;
}

/* The line and its mirror image make one period. */
static void MapType1(size_t n, bool is_sine, RealMaps *maps)
{
  for (size_t j = 0; j < n; j++) {
    maps->rows[0][(maps->length - j - is_sine) % maps->length] = OneTerm(j, is_sine ? -1 : 1);
    maps->rows[0][j + is_sine]                                 = OneTerm(j, 1);
    maps->rows[1][j]                                           = is_sine ? OneTerm(2 * j + 3, -1) : OneTerm(2 * j, 1);
  }
}

/* The sine transform is the cosine one of the points with alternating signs, read backwards. */
static void MapType2(size_t n, bool is_sine, RealMaps *maps)
{
  for (size_t j = 0; j < n; j++) {
    const double angle = M_PI * (double)j / (2 * (double)n);

    maps->rows[0][PlaceOfPoint(n, j)]      = OneTerm(j, is_sine && j % 2 ? -1 : 1);
    maps->rows[1][is_sine ? n - 1 - j : j] = RealPart(n, j, 2 * cos(angle), -2 * sin(angle));
  }
}

/* Undoes the second type. Mode k is (Y[k] - i Y[n - k]) exp(i pi k / 2n), where Y[n] is 0. */
static void MapType3(size_t n, bool is_sine, RealMaps *maps)
{
  maps->rows[0][0] = OneTerm(is_sine ? n - 1 : 0, 1);
  for (size_t k = 1; k <= n / 2; k++) {
    const double    angle = M_PI * (double)k / (2 * (double)n);
    const PetscReal c = (PetscReal)cos(angle), s = (PetscReal)sin(angle);
    const uint32_t  own = (uint32_t)(is_sine ? n - 1 - k : k), mirror = (uint32_t)(is_sine ? k - 1 : n - k);

    maps->rows[0][2 * k] = (MapRow){{own, mirror}, {c, s}};
    if (2 * k < n) maps->rows[0][2 * k + 1] = (MapRow){{own, mirror}, {s, -c}};
  }
  for (size_t j = 0; j < n; j++) maps->rows[1][j] = OneTerm(PlaceOfPoint(n, j), is_sine && j % 2 ? -1 : 1);
}

/* A complex transform in Makhoul's order, with a turn by half a mode before it and by a quarter of a point after. */
static void MapType4(size_t n, bool is_sine, RealMaps *maps)
{
  for (size_t j = 0; j < n; j++) {
    const size_t    m      = PlaceOfPoint(n, j);
    const double    before = M_PI * (double)m / (double)n, after = M_PI * (2 * (double)j + 1) / (4 * (double)n);
    const double    sign = !is_sine && j % 2 ? -1 : 1;
    const PetscReal c = (PetscReal)(2 * cos(after)), s = (PetscReal)(2 * sin(after));

    maps->rows[0][2 * m]     = OneTerm(j, sign * cos(before));
    maps->rows[0][2 * m + 1] = OneTerm(j, -sign * sin(before));
    maps->rows[1][j] = (MapRow){{(uint32_t)(2 * j), (uint32_t)(2 * j + 1)}, {is_sine ? s : c, is_sine ? -c : s}};
  }
}

static const struct {
  MapsFn *sides[2];
  bool    is_sine;
} transforms[LINE_KINDS] = {[LINE_COSINE]             = {{MapType2, MapType3}, false},
                            [LINE_SINE]               = {{MapType2, MapType3}, true},
                            [LINE_COSINE_VERTEX]      = {{MapType1, MapType1}, false},
                            [LINE_SINE_VERTEX]        = {{MapType1, MapType1}, true},
                            [LINE_COSINE_SINE]        = {{MapType4, MapType4}, false},
                            [LINE_SINE_COSINE]        = {{MapType4, MapType4}, true},
                            [LINE_COSINE_SINE_VERTEX] = {{MapType3, MapType2}, false},
                            [LINE_SINE_COSINE_VERTEX] = {{MapType3, MapType2}, true}};

PetscErrorCode RealMapsCreate(LineKind kind, int side, size_t length, RealMaps *maps)
{
  MapsFn *const fill   = transforms[kind].sides[side];
  const size_t  period = fill == MapType1 ? (size_t)LineNorm(kind, (PetscInt)length) : length,
               half    = 2 * (period / 2 + 1);

  PetscFunctionBegin;
  if (fill == MapType4) *maps = (RealMaps){FOURIER_FORWARD, period, {2 * period, 2 * period}, {0}};
  else if (fill == MapType3) *maps = (RealMaps){FOURIER_TO_REAL, period, {half, period}, {0}};
  else *maps = (RealMaps){FOURIER_FROM_REAL, period, {period, half}, {0}};
  PetscCall(PetscCalloc2(maps->reals[0], &maps->rows[0], length, &maps->rows[1]));
  fill(length, transforms[kind].is_sine, maps);
  PetscFunctionReturn(PETSC_SUCCESS);
}
