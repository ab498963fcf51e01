/* Batches of one-dimensional transforms by cuFFT. */
#include <cufft.h>
#include <cufftXt.h>
#include <stdlib.h>

#include "device/cuda/cuda_backend.h"

/* cuFFT has no words for its results. */
#define SEE_HEADER(status) "see cufftResult in cufft.h"
#define TRY_FFT(call)      TRY_WITH(SEE_HEADER, call)

struct DeviceFourier {
  cufftHandle   plan;
  int           direction;
  CudaWorkSpace work;
};

static Failure Plan(FourierKind kind, size_t length, size_t line_count, DeviceFourier *fourier)
{
#ifdef NODEAWARE_SINGLE
  const cufftType types[] = {CUFFT_C2C, CUFFT_C2C, CUFFT_R2C, CUFFT_C2R};
#else
  const cufftType types[] = {CUFFT_Z2Z, CUFFT_Z2Z, CUFFT_D2Z, CUFFT_Z2D};
#endif
  long long points = (long long)length;
  size_t    work_bytes;

  fourier->direction = kind == FOURIER_FORWARD || kind == FOURIER_FROM_REAL ? CUFFT_FORWARD : CUFFT_INVERSE;
  TRY_FFT(cufftSetAutoAllocation(fourier->plan, false));
  /* With no embedding given, the lines lie end to end and the strides are ignored. */
  TRY_FFT(cufftMakePlanMany64(fourier->plan, 1, &points, NULL, 1, 1, NULL, 1, 1, types[kind], (long long)line_count,
                              &work_bytes));
  const Failure failure = CudaReserve(work_bytes + 1, &fourier->work);
  if (failure) return failure;
  TRY_FFT(cufftSetWorkArea(fourier->plan, fourier->work.memory));
  TRY_FFT(cufftSetStream(fourier->plan, cuda_streams[STREAM_MAIN]));
  return NULL;
}

static Failure Apply(DeviceFourier *fourier, void *from, void *to)
{
  TRY_FFT(cufftXtExec(fourier->plan, from, to, fourier->direction));
  return NULL;
}

static void Destroy(DeviceFourier *fourier)
{
  CudaFree(&fourier->work);
  (void)cufftDestroy(fourier->plan);
  free(fourier);
}

static Failure Create(FourierKind kind, size_t length, size_t line_count, DeviceFourier **result)
{
  cufftHandle plan;

  TRY_FFT(cufftCreate(&plan));
  DeviceFourier *fourier = calloc(1, sizeof(*fourier));
  if (!fourier) return "the host has no memory left";
  fourier->plan         = plan;
  const Failure failure = Plan(kind, length, line_count, fourier);
  if (failure) Destroy(fourier);
  else *result = fourier;
  return failure;
}

void CudaAddFourier(Device *device)
{
  device->fourier_create  = Create;
  device->fourier_apply   = Apply;
  device->fourier_destroy = Destroy;
}
