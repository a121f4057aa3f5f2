#include "frontends/driver/golden/noise.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

#include "isa/ops/values.hpp"
#include "isa/support/split_mix.hpp"

namespace ptosim::driver {
namespace {

using isa::Trait;

double size_or_zero(double value) { return std::abs(value) < Noise::kHuge ? std::abs(value) : 0; }

/// Returns the Euclidean norm of each row, or else of each column.
std::vector<double> norms_of(const std::vector<double>& values, int64_t cols, bool of_rows) {
  std::vector<double> norms(of_rows ? values.size() / cols : cols);
  for (std::size_t i = 0; i < values.size(); ++i)
    norms[of_rows ? i / cols : i % cols] += size_or_zero(values[i]) * size_or_zero(values[i]);
  for (double& norm : norms) norm = std::sqrt(norm);
  return norms;
}

}  // namespace

double relative_step(isa::DType dtype) { return std::ldexp(1, -info_of(dtype).mantissa_bits); }

void Noise::before(const sim::ProbedOp& effect) {
  const isa::OpDef& op = *effect.operation.op;
  const isa::View& dst = effect.call.views[isa::kDst];
  magnitudes_.clear();
  if (dst.empty() || !is_float(dst.dtype())) return;
  if (op.traits.contains(Trait::Reduces)) {
    const isa::View& src = effect.call.views[op.leading_source()];
    // A machine instruction may fold each row into several results.
    const bool is_along_rows = dst.rows() == src.rows() && src.cols() % dst.cols() == 0;
    magnitudes_ = norms_of(values_of(src), is_along_rows ? src.cols() / dst.cols() : src.cols(), is_along_rows);
  } else if (op.traits.contains(Trait::RoundsTwice)) {
    magnitudes_.resize(dst.rows() * dst.cols());
    for (const isa::Access* source : effect.sources()) {
      const std::vector<double> values = values_of(effect.view(*source));
      for (std::size_t i = 0; i < values.size() && values.size() == magnitudes_.size(); ++i)
        magnitudes_[i] = std::max(magnitudes_[i], size_or_zero(values[i]));
    }
  }
}

void Noise::after(const sim::ProbedOp& effect) {
  for (const isa::Access* result : effect.results()) {
    const Inexactness own = inexactness_of(effect.operation, *result);
    const isa::View& view = effect.view(*result);
    if (own.roundings == 0 || result->indexed || is_packed(view.dtype())) continue;
    if (!tracer_.sources().has_float_data && own.approximation == 0) continue;
    std::vector<double> values = values_of(view);
    std::vector<double> magnitudes = magnitudes_;
    if (effect.operation.op->cost == isa::CostClass::Matmul) {
      // A sum that ends near zero had partial sums as large as the other results in its row.
      const std::vector<double> norms = norms_of(values, view.cols(), true);
      for (std::size_t i = 0; i < values.size(); ++i)
        magnitudes.push_back(norms[i / view.cols()] / std::sqrt(view.cols()));
    }
    magnitudes.resize(values.size());
    if (own.roundings > 1 && effect.operation.op->domain.kind == isa::Domain::Kind::Exponent) {
      // The first rounding is of the exponent, whose absolute error becomes the result's relative error.
      for (std::size_t i = 0; i < values.size(); ++i)
        magnitudes[i] = values[i] > 0 && values[i] < kHuge
                            ? values[i] * (std::abs(std::ilogb(values[i])) + 1) * std::numbers::ln2
                            : 0;
    }
    const double rounding = relative_step(view.dtype()) * std::sqrt(own.roundings);
    const double greatest = isa::Scalar::saturated(view.dtype(), INFINITY).real();
    for (std::size_t i = 0; i < values.size(); ++i) {
      double& value = values[i];
      if (!(std::abs(value) < std::min(kHuge, greatest))) continue;
      // Equal results get equal errors, as on a board, so that a kernel can still compare them.
      const uint64_t random = isa::split_mix(std::bit_cast<uint64_t>(value) + isa::split_mix<uint64_t>(trial_ + 1));
      const double share = ((random & 1) != 0 ? -1 : 1) * (1 + fraction_of(random)) / 2;
      const double error = share * rounding * std::max(std::abs(value), magnitudes[i]) +
                           (trial_ == 1 ? 1 : share) * own.approximation * value;
      value = std::clamp(value + error, -greatest, greatest);
    }
    set_values(view, values);
  }
}

}  // namespace ptosim::driver
