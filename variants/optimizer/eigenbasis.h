#ifndef VARIANTS_OPTIMIZER_EIGENBASIS_H_
#define VARIANTS_OPTIMIZER_EIGENBASIS_H_

#include <cstdint>

// Factorizations of a square matrix [size, size], in place. The vectors are its rows.
namespace ablate {

// Replaces a symmetric matrix with its eigenvectors, by falling eigenvalue.
void ToEigenvectors(float* matrix, int64_t size);

// Makes each row a unit vector at right angles to those before it, by a QR factorization.
void Orthonormalize(float* matrix, int64_t size);

}  // namespace ablate

#endif  // VARIANTS_OPTIMIZER_EIGENBASIS_H_
