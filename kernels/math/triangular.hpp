// Small symmetric and triangular matrices, one in each lane.
#pragma once

#include <array>
#include <utility>

#include "kernels/math/lane.hpp"

namespace nadir {

template <class V, std::size_t n>
using Vector = std::array<V, n>;

/// body(0), ..., body(n - 1), with each index a constant from the first inlining on.
template <int n, class Body>
NADIR_INLINE void unrolled(Body&& body) {
  [&]<int... k>(std::integer_sequence<int, k...>)
      NADIR_INLINE_LAMBDA { (body(k), ...); }(std::make_integer_sequence<int, n>());
}

template <class V, std::size_t n>
NADIR_INLINE Vector<V, n> filled(V value) {
  Vector<V, n> result;
  for (V& element : result) element = value;
  return result;
}

template <class V, std::size_t n>
NADIR_INLINE V dot(const Vector<V, n>& a, const Vector<V, n>& b) {
  // A long product is summed in strands, which a processor works on side by side.
  constexpr std::size_t strands = n > 12 ? 3 : 1;
  Vector<V, strands> sums;
  for (std::size_t i = 0; i < strands; ++i) sums[i] = a[i] * b[i];
  for (std::size_t i = strands; i < n; ++i) sums[i % strands] += a[i] * b[i];
  for (std::size_t i = 1; i < strands; ++i) sums[0] += sums[i];
  return sums[0];
}

/// y += a x
template <class V, std::size_t n>
NADIR_INLINE void add_scaled(Vector<V, n>& y, V a, const Vector<V, n>& x) {
  for (std::size_t i = 0; i < n; ++i) y[i] += a * x[i];
}

template <class V, std::size_t n>
NADIR_INLINE Vector<V, n> select_each(lane::Mask<V> mask, Vector<V, n> yes,
                                      const Vector<V, n>& no) {
  for (std::size_t i = 0; i < n; ++i) yes[i] = lane::select(mask, yes[i], no[i]);
  return yes;
}

constexpr int triangle_size(int n) { return n * (n + 1) / 2; }

/// The lower triangle of a symmetric matrix, by rows.
template <class V, int n>
struct Symmetric {
  Vector<V, triangle_size(n)> cells = filled<V, triangle_size(n)>(V(0));

  NADIR_INLINE V& operator()(int row, int column) { return cells[triangle_size(row) + column]; }
  NADIR_INLINE V operator()(int row, int column) const {
    return cells[triangle_size(row) + column];
  }

  NADIR_INLINE Vector<V, n> times(const Vector<V, n>& x) const {
    auto product = filled<V, n>(V(0));
    for (int row = 0; row < n; ++row) {
      for (int k = 0; k < n; ++k)
        product[row] += (k < row ? (*this)(row, k) : (*this)(k, row)) * x[k];
    }
    return product;
  }

  /// += weight x x'
  NADIR_INLINE void add_outer(const Vector<V, n>& x, V weight = V(1)) {
    for (int row = 0; row < n; ++row) {
      for (int column = 0; column <= row; ++column)
        (*this)(row, column) += weight * x[row] * x[column];
    }
  }
};

/// A Cholesky factor L. It holds the reciprocals of its diagonal, so solving needs no division.
template <class V, int n>
struct Factor {
  Symmetric<V, n> lower;

  /// 1 / det L
  NADIR_INLINE V volume() const {
    V product(1);
    for (int k = 0; k < n; ++k) product *= lower(k, k);
    return product;
  }

  /// L^-1 x
  NADIR_INLINE Vector<V, n> solve(Vector<V, n> x) const {
    for (int row = 0; row < n; ++row) {
      for (int column = 0; column < row; ++column) x[row] -= lower(row, column) * x[column];
      x[row] *= lower(row, row);
    }
    return x;
  }

  /// L'^-1 x
  NADIR_INLINE Vector<V, n> solve_transposed(Vector<V, n> x) const {
    for (int column = n - 1; column >= 0; --column) {
      for (int row = column + 1; row < n; ++row) x[column] -= lower(row, column) * x[row];
      x[column] *= lower(column, column);
    }
    return x;
  }

  /// L' x
  NADIR_INLINE Vector<V, n> times_transposed(Vector<V, n> x) const {
    for (int column = 0; column < n; ++column) {
      x[column] /= lower(column, column);
      for (int row = column + 1; row < n; ++row) x[column] += lower(row, column) * x[row];
    }
    return x;
  }
};

/// NaN where the matrix is not positive definite.
template <class V, int n>
NADIR_INLINE Factor<V, n> cholesky(Symmetric<V, n> a) {
  for (int row = 0; row < n; ++row) {
    for (int column = 0; column <= row; ++column) {
      V rest = a(row, column);
      for (int k = 0; k < column; ++k) rest -= a(row, k) * a(column, k);
      a(row, column) = column < row ? rest * a(column, column) : V(1) / lane::sqrt(rest);
    }
  }
  return {a};
}

template <class V, int n>
NADIR_OUTLINE Symmetric<V, n> inverse(const Symmetric<V, n>& a) {
  const Factor<V, n> factor = cholesky(a);
  Symmetric<V, n> result;
  for (int k = 0; k < n; ++k) {
    Vector<V, n> unit = filled<V, n>(V(0));
    unit[k] = V(1);
    result.add_outer(factor.solve_transposed(unit));
  }
  return result;
}

}  // namespace nadir
