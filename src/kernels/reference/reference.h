/* The parts of the reference executor. */
#pragma once

#include "kernels/executor.h"

extern const TriangleKernels reference_triangle_kernels;
extern const BlockKernels    reference_block_kernels;

void ReferenceRelax(const ColoredTriangle *triangle, Relaxation task);
void ReferenceRelaxTransposed(const ColoredTriangle *triangle, Relaxation task);
