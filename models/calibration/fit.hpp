// Fits the numbers of the built-in chips to measurements: first to single ops, and then to whole kernels.
#pragma once

#include <functional>

#include "models/calibration/op_rows.hpp"
#include "models/description.hpp"
#include "models/timeline.hpp"

namespace ptosim::models {

/// The built-in chips, with numbers that can change. A number changes in every chip that inherits it.
class Catalogue {
 public:
  struct Parameter {
    std::string owner;
    Description::Entry entry;  // As it was.
    Number number;
    isa::Arch arch = isa::Arch::A3;
    std::vector<double*> copies;

    double value() const { return *number.value; }
    /// To three digits, and within its range.
    void set(double wanted) const;
  };

  Catalogue();
  Catalogue(const Catalogue&) = delete;
  Catalogue& operator=(const Catalogue&) = delete;

  /// Throws std::invalid_argument for a name that is not built in.
  const Chip& chip(const std::string& name) const;
  const std::vector<Parameter>& parameters() const { return parameters_; }
  std::vector<Description> descriptions() const;

 private:
  std::map<std::string, Chip> chips_;
  mutable std::map<std::string, const Chip*> by_any_name_;
  std::vector<Parameter> parameters_;
};

/// Moves each measured number that a point depends on, to the least mean error. Each set on each chip weighs the same.
/// Returns how many numbers that is.
int fit_to_ops(Catalogue& catalogue, const std::vector<OpPoint>& points);

struct KernelPoint {
  std::string family;
  std::string label;
  double time_us = 0;
  Replay replay;
  double predicted_us = 0;
  std::optional<double> held_out_us;  // With numbers that no point of its family had a part in.

  /// A fit replays each point hundreds of times, so a long launch on several cores is only judged.
  bool is_fitted() const;
};

using Progress = std::function<void(const std::string&)>;

/// Sets each point's `predicted_us`.
void predict(const Catalogue& catalogue, std::vector<KernelPoint>& points);
/// Moves the numbers that have a prior, and sets both predictions. Each family weighs the same.
void fit_to_kernels(Catalogue& catalogue, std::vector<KernelPoint>& points, const Progress& progress);

}  // namespace ptosim::models
