/*
  Sparse times sparse on one rank: left x middle x right + addend, where the middle and the addend may be absent.
  Each row passes through both factors at once.
  Consecutive rows with the same columns, PETSc's inodes, are done together.
*/
#pragma once

#include "base/workspace.h"
#include "sparse/pair.h"

enum {
  MAX_LANES = 6, /* rows of the left factor in one pass: the rigid motions of elasticity */
  MAX_DEPTH = 3  /* rows of another factor in one pass; with more, the multipliers leave the registers */
};

/* A loop over a short row ends at a branch that cannot be predicted. So such rows are first laid end to end, a whole
   chunk at a time whatever their lengths, and then added in one long loop. */
enum {
  CHUNK          = 8,
  QUEUE_LENGTH   = 512,
  SHORT_ROW      = 2 * CHUNK, /* on average */
  NOT_SHORT      = UINT8_MAX,
  QUEUE_CAPACITY = QUEUE_LENGTH + NOT_SHORT + CHUNK
};

/* The matrices in both kinds of factor are borrowed. The rest depends on their patterns alone. */
typedef struct {
  BlockPair rows; /* a transposed factor has one block */
  PetscInt  row_count, group_count;
  uint8_t  *lanes; /* the number of rows in each group */
  /* A transposed factor's entries, group by group: their columns, and where the first lane's value lies. */
  PetscInt *starts, *columns, *places;
  /* Each lane has its own unknown of a point, as under MATMAIJ. The columns name the first lane's. */
  bool is_interlaced;
  /* With these the factor is I + diag(scales) rows, and its rows must store their diagonal entries. */
  const PetscScalar *scales;
} LeftFactor;

/* A row is that of `own`, if that has so many, together with that of `border`, which may be absent. */
typedef struct {
  CsrMatrix own, border;
  PetscInt  border_offset; /* added to the border's columns */
  PetscInt  width;
  uint8_t  *depths;        /* how many rows from each on have its columns; NULL if few do */
  uint8_t  *short_lengths; /* of the rows that go through the queue, and NOT_SHORT for others; NULL if few do */
} RightFactor;

/* Each of its rows is added to one of the product. */
typedef struct {
  Rows      rows;
  PetscInt *first, *next; /* a list of them for each row of the product, which -1 ends; NULL for no lists at all */
} Addend;

typedef struct {
  const LeftFactor  *left;
  const RightFactor *middle, *right;
  const Addend      *addend;
} SparseProduct;

/* A row's owned columns ascend, and its others follow them in no order. The rows of a group share theirs. */
typedef struct {
  PetscInt    *lengths[2];
  size_t      *places; /* of each row in `columns` */
  PetscInt    *columns;
  PetscScalar *values;                 /* beside the columns, or NULL */
  Scratch      scratch[SCRATCH_KINDS]; /* holds the arrays above */
} ProductPattern;

/* A P, for P' A P with one unknown a point. Passing a row of P' through A and P would reach few entries in each of many
   scattered rows of P; this reads them in order. */
typedef struct {
  LeftFactor  left;
  Rows        rows; /* NULL arrays if it is not stored */
  RightFactor factor;
} StoredProduct;

/* stored.c. The first stores nothing unless the left factor is scalar. */
PetscErrorCode StoredProductCreate(const BlockPair *left, const RightFactor *right, bool with_values,
                                   StoredProduct *stored);
PetscErrorCode StoredProductUpdate(const BlockPair *left, const RightFactor *right, StoredProduct *stored);
PetscErrorCode StoredProductDestroy(StoredProduct *stored);

/* factors.c */
PetscErrorCode LeftFactorCreate(const BlockPair *rows, LeftFactor *factor);
/* It is interlaced if its pattern fits the points of the middle factor, which may be NULL. */
PetscErrorCode LeftFactorCreateTransposed(const CsrMatrix *block, const RightFactor *middle, LeftFactor *factor);
PetscErrorCode LeftFactorDestroy(LeftFactor *factor);
PetscErrorCode RightFactorAnalyse(RightFactor *factor);
PetscErrorCode RightFactorDestroy(RightFactor *factor);

/* symbolic.c. The right factor's first `owned_width` columns are owned. */
PetscErrorCode ProductSymbolic(const SparseProduct *product, PetscInt owned_width, ProductPattern *pattern);
PetscErrorCode ProductPatternDestroy(ProductPattern *pattern);

/* numeric.c. Fills two blocks that have at least the product's entries. The second may be absent, and otherwise
   ghost_numbers gives the right factor's column for each of its own. */
PetscErrorCode ProductNumeric(const SparseProduct *product, const Rows blocks[2], const PetscInt ghost_numbers[]);

/* numeric.c. Both phases in one pass, for a scalar left factor. With groups, the symbolic phase costs too little. */
PetscErrorCode ProductInOnePass(const SparseProduct *product, PetscInt owned_width, ProductPattern *pattern);

static inline bool LeftFactorIsScalar(const LeftFactor *factor)
{
  return factor->group_count == factor->row_count;
}

static inline PetscInt AddendFirstRow(const Addend *addend, PetscInt row)
{
  return addend && addend->first ? addend->first[row] : -1;
}

/* Some entries of a row, whose columns name rows of the next factor. */
typedef struct {
  PetscInt        count;
  const PetscInt *columns;
} Terms;

/* The columns of a group, which begins at this row. A plain factor may need `room` for them. */
static inline Terms LeftFactorTerms(const LeftFactor *factor, PetscInt group, PetscInt row, PetscInt room[])
{
  const CsrMatrix *own = &factor->rows.blocks[OWNED], *ghost = &factor->rows.blocks[GHOST];

  if (factor->starts)
    return (Terms){factor->starts[group + 1] - factor->starts[group], factor->columns + factor->starts[group]};
  const Terms    owned       = {CsrRowLength(own, row), own->columns + own->row_starts[row]};
  const PetscInt ghost_count = CsrRowLength(ghost, row);
  if (!ghost_count) return owned;
  for (PetscInt i = 0; i < owned.count; i++) room[i] = owned.columns[i];
  for (PetscInt i = 0; i < ghost_count; i++)
    room[owned.count + i] = own->column_count + ghost->columns[ghost->row_starts[row] + i];
  return (Terms){owned.count + ghost_count, room};
}

/* How many terms, from this one on, name consecutive rows with the same columns. */
static inline int RightFactorDepth(const RightFactor *factor, Terms terms, PetscInt term)
{
  const PetscInt row   = terms.columns[term];
  int            depth = 1;

  while (depth < factor->depths[row] && term + depth < terms.count && terms.columns[term + depth] == row + depth)
    depth++;
  return depth;
}

static inline PetscInt RightFactorRowCount(const RightFactor *factor)
{
  return PetscMax(factor->own.row_count, factor->border.row_count);
}

/* No group has more terms. */
static inline PetscInt ProductMostTerms(const SparseProduct *product)
{
  return RightFactorRowCount(product->middle ? product->middle : product->right);
}
