#ifndef HARNESS_MODEL_COMPONENT_H_
#define HARNESS_MODEL_COMPONENT_H_

// All that a component's file needs: the slots, the site, the plain layers and the general ops.

// IWYU pragma: begin_exports
#include "harness/model/attention_hooks.h"
#include "harness/model/layers.h"
#include "harness/model/registry.h"
#include "harness/model/site.h"
#include "harness/model/slots.h"
#include "harness/ops/arithmetic.h"
#include "harness/ops/attention.h"
#include "harness/ops/indexing.h"
#include "harness/ops/integers.h"
#include "harness/ops/layout.h"
#include "harness/ops/matmul.h"
#include "harness/ops/noise.h"
#include "harness/ops/norm.h"
#include "harness/ops/softmax.h"
// IWYU pragma: end_exports

#endif  // HARNESS_MODEL_COMPONENT_H_
