/* A replay: an executable graph as one row of steps, with each run of plain steps made into a graph of the back end. */
#pragma once

#include "driver/graph/graph.h"

typedef struct Replay Replay;

/* Runs a node that is no part of a back end's graph. */
typedef CUresult NodeRunner(const Node *node, Stream *stream);

/* Whether it still stands for its graph in that context, provided that the graph has not changed. NULL never does. */
bool replay_is_current(const Replay *replay, const Context *context);
/* Makes a replay of the sorted graph, which takes over what it can from the old one and replaces it. None of the old
 * one's launches may be pending. It is NULL if memory runs out. */
void replay_renew(Replay **replay, const Graph *graph, const Context *context);
/* Whether a launch is one call to the back end. */
bool replay_is_whole(const Replay *replay);
CUresult replay_run(const Replay *replay, Stream *stream, NodeRunner *run_node);
/* Takes a Replay or NULL. None of its launches may be pending. */
void replay_destroy(void *replay);
