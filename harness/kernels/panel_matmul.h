#ifndef HARNESS_KERNELS_PANEL_MATMUL_H_
#define HARNESS_KERNELS_PANEL_MATMUL_H_

#include "harness/kernels/matmul.h"

namespace ablate::kernels {

// A product in the thread's precision that needs no set-up. oneDNN has none such for bf16.
void PanelMatMul(const Product& product);

}  // namespace ablate::kernels

#endif  // HARNESS_KERNELS_PANEL_MATMUL_H_
