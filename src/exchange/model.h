/* A latency, bandwidth and node-injection model of an exchange's time, after Bienz, Gropp and Olson. */
#pragma once

#include "exchange/graph.h"

/* Each is a time in seconds. */
/* Of the time to gather from a whole node, what it takes to hear from one rank. */
#define LEAST_GATHER 0.25

typedef enum {
  COST_LATENCY,      /* once, for a message to cross */
  COST_MESSAGE,      /* for each message of a rank */
  COST_BYTE,         /* for each byte of a rank */
  COST_NODE_MESSAGE, /* for each message of a node, when all of its ranks send */
  COST_NODE_BYTE,    /* for each byte of a node, likewise */
  COST_TWOSTEP,      /* for the hand-over inside the receiving node */
  COST_THREESTEP,    /* for the hand-overs inside both nodes */
  COST_COPY_BYTE,    /* for each byte that a node's ranks copy between them */
  COST_COUNT
} Cost;

typedef struct {
  double costs[COST_COUNT];
  bool   is_given; /* wholly by options, so that every run must choose alike */
} Model;

/* What one rank, and its whole node, send to other nodes or receive from them. */
typedef struct {
  double messages, bytes, node_messages, node_bytes;
  double copied_bytes;  /* that the node could copy in the time in which this rank, as a relay, gathers its messages */
  double feeding_share; /* of the node's ranks, those that have something for another node */
} Traffic;

/* Collective on the first call for a topology, which measures whatever no option gives and no rank knows yet. */
PetscErrorCode ModelGet(const Port *port, Model *model);
/* Collective. */
PetscErrorCode ModelMeasure(const Port *port, Model *model);

double ModelPredict(const Model *model, Strategy strategy, Traffic traffic);
