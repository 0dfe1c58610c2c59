#include "solvers/iterative/residual_gauge.hpp"

#include "tegula/error.hpp"

namespace tegula::detail {

template <class T>
ResidualGauge<T>::ResidualGauge(const OperatorSource<T>& a, const Operator<T>& multiply, Sweep<T>& sweep,
                                Tiles<T> b, const Tiles<T>& room)
    : multiply_(multiply),
      sweep_(sweep),
      b_(std::move(b)),
      scales_(scalars_for(room)),
      scaled_scales_(scalars_for(room)),
      weights_(room) {
  const Tiles<T> lengths = scalars_for(room);
  sweep.largest(b_, scales_);
  sweep.combine({1, nullptr, &scales_}, b_, {0}, room);
  sweep.length(room, lengths);
  sweep.submit();
  if (!std::isfinite(worst_of(values_of(scales_))))
    throw InvalidInput("the right-hand side has an entry that is not finite");
  of_b_.given = values_of(lengths);
  rows_ = row_weights(a, multiply, sweep, room);
  if (!rows_) return;
  // From b itself, whose small rows may have underflowed above.
  weights_ = room.alike();
  sweep.largest(b_, scaled_scales_, &rows_->weights);
  sweep.combine({1, nullptr, &scaled_scales_}, b_, {0}, room, &rows_->weights);
  sweep.length(room, lengths);
  sweep.combine({1, &scales_, &scaled_scales_}, rows_->weights, {0}, weights_);
  sweep.submit();
  of_b_.scaled = values_of(lengths);
}

template <class T>
Tiles<T> ResidualGauge<T>::both_weights() const {
  const auto fill = [of_b = of_b_](Index /*row*/, Index column, const RawBlock& block) {
    for (Index j = column; j < column + block.columns; ++j)
      std::fill_n(&block.as<T>()(0, j - column), block.rows,
                  of_b.given[j] == 0 ? 1 : of_b.scaled[j] / of_b.given[j]);
  };
  Tiles<T> both = weights_.alike({.function = by_blocks(fill)});
  sweep_.combine({1}, weights_, {1}, both);
  return both;
}

template <class T>
Residuals ResidualGauge<T>::of_answer(const Tiles<T>& x, const Tiles<T>& r) const {
  Lengths lengths{scalars_for(r)};
  multiply_(x, r);
  sweep_.combine({1}, b_, {-1}, r);
  if (rows_) {
    const Tiles<T> scaled = r.alike();
    sweep_.combine({1, nullptr, &scaled_scales_}, r, {0}, scaled, &rows_->weights);
    sweep_.length(scaled, lengths.scaled.emplace(scalars_for(r)));
  }
  sweep_.combine({1, nullptr, &scales_}, r, {0}, r);
  sweep_.length(r, lengths.given);
  sweep_.submit();
  return relative(lengths);
}

template <class T>
typename ResidualGauge<T>::Lengths ResidualGauge<T>::measure(const Tiles<T>& r, bool also_scaled) const {
  Lengths lengths{scalars_for(r)};
  sweep_.length(r, lengths.given);
  if (also_scaled && rows_) sweep_.length(r, lengths.scaled.emplace(scalars_for(r)), &weights_);
  return lengths;
}

template <class T>
Residuals ResidualGauge<T>::relative(const Lengths& lengths) const {
  const auto divided = [](std::vector<double> values, const std::vector<double>& by) {
    for (std::size_t j = 0; j < values.size(); ++j) values[j] /= by[j] == 0 ? 1 : by[j];
    return values;
  };
  return {divided(values_of(lengths.given), of_b_.given),
          lengths.scaled ? divided(values_of(*lengths.scaled), of_b_.scaled) : std::vector<double>()};
}

#define TEGULA_INSTANTIATE(T) template class ResidualGauge<T>;
TEGULA_FOR_EACH_DOUBLE(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
