#pragma once

// The forms in which a user may hold a matrix, for the checked solver.

#include "tests/support/catch.hpp"
#include "tests/support/general.hpp"

namespace tegula::test {

enum class Form { by_columns, by_rows, band, coordinate, compressed_rows, generated };

/// A matrix with at most four diagonals below the main one and four above, in arrays that it owns.
template <class T>
class Held {
 public:
  Held(const Dense& a, Form form, Structure structure = Structure::general)
      : form_(form), structure_(structure), n_(a.rows()) {
    fill(a);
  }

  void fill(const Dense& a) {
    const T unread = NAN;
    rows_.clear();
    columns_.clear();
    starts_.assign(1, 1);
    values.assign(is_list() ? 0 : (form_ == Form::band ? 12 : n_ + 2) * n_, unread);
    for (Index i = 0; i < n_; ++i) {
      for (Index j = 0; j < n_; ++j) {
        if (!is_stored(structure_, i, j)) continue;
        const T value = rounded<T>(a(i, j));
        const bool is_in_band = std::abs(i - j) <= 4;
        if (form_ == Form::band && is_in_band) values[above() + i - j + j * 12] = value;
        if (form_ == Form::by_rows) values[i * (n_ + 2) + j] = value;
        if (form_ == Form::by_columns || form_ == Form::generated) values[i + j * (n_ + 2)] = value;
        // Each is listed in two halves.
        for (int half = 0; is_list() && is_in_band && half < 2; ++half) {
          rows_.push_back(i + 1);
          columns_.push_back(static_cast<std::int32_t>(j + 1));
          values.push_back(value / T{2});
        }
      }
      starts_.push_back(std::ssize(values) + 1);
    }
  }

  [[nodiscard]] Matrix<T> matrix() const {
    if (form_ == Form::band)
      return Matrix<T>::band(values.data(), n_, structure_ == Structure::hermitian_upper ? 0 : 4, above(), 12,
                             structure_);
    if (form_ == Form::generated) {
      return Matrix<T>::generated(n_, [this](const BlockArray<T>& block) {
        for (Index j = 0; j < block.columns; ++j)
          std::copy_n(&values[block.row + (block.column + j) * (n_ + 2)], block.rows,
                      block.data + j * block.ld);
      });
    }
    if (!is_list())
      return Matrix<T>::dense(values.data(), n_,
                              form_ == Form::by_rows ? MemoryOrder::by_rows : MemoryOrder::by_columns, n_ + 2,
                              structure_);
    const bool is_compressed = form_ == Form::compressed_rows;
    return Matrix<T>::sparse({is_compressed ? SparseFormat::compressed_rows : SparseFormat::coordinate, n_,
                              n_, is_compressed ? starts_ : rows_, columns_, 1},
                             values.data(), structure_);
  }

  std::vector<T> values;

 private:
  [[nodiscard]] bool is_list() const { return form_ == Form::coordinate || form_ == Form::compressed_rows; }
  [[nodiscard]] Index above() const { return structure_ == Structure::hermitian_lower ? 0 : 4; }

  Form form_;
  Structure structure_;
  Index n_;
  std::vector<Index> rows_;
  std::vector<Index> starts_;
  std::vector<std::int32_t> columns_;
};

inline constexpr std::array all_forms{Form::by_columns, Form::by_rows,         Form::band,
                                      Form::coordinate, Form::compressed_rows, Form::generated};

template <class T>
void check_digits(const Report& report, const std::vector<T>& x, const Dense& right) {
  REQUIRE(report.digits);
  const int digits = report.digits.value_or(0);
  CHECK(digits >= (DoubleScalar<T> ? 9 : 1));
  CHECK(distance(dense_of(x, right.rows(), right.columns(), right.rows()), right) <=
        std::pow(10, -digits) * norm_of(right, Norm::max));
}

template <class T>
Dense rounded_to(const Dense& a) {
  return dense_of(array_of<T>(a, a.rows()), a.rows(), a.columns(), a.rows());
}

}  // namespace tegula::test
