#pragma once

#include <cstddef>
#include <span>

#include "base/buffer.h"
#include "vector/kernels.h"

namespace winnow {

// Rows of floats, zero at first.
class Matrix {
 public:
  Matrix() = default;
  Matrix(std::size_t rows, std::size_t columns)
      : values_(rows * columns), rows_(rows), columns_(columns) {}

  [[nodiscard]] std::size_t rows() const { return rows_; }
  [[nodiscard]] std::size_t columns() const { return columns_; }

  std::span<float> operator[](std::size_t row) { return {data() + row * columns_, columns_}; }
  std::span<const float> operator[](std::size_t row) const {
    return {data() + row * columns_, columns_};
  }
  [[nodiscard]] float* data() { return values_.data(); }
  [[nodiscard]] const float* data() const { return values_.data(); }
  [[nodiscard]] std::size_t size() const { return values_.size(); }

  [[nodiscard]] MatrixView View() const { return {data(), rows_}; }
  [[nodiscard]] MatrixView View(std::size_t begin, std::size_t end) const {
    return {data() + begin * columns_, end - begin};
  }

 private:
  Buffer<float> values_;
  std::size_t rows_ = 0;
  std::size_t columns_ = 0;
};

}  // namespace winnow
