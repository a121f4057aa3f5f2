#include "traces/timing/calibration_report.hpp"

#include <fmt/ostream.h>

#include <cmath>

#include "traces/json.hpp"

namespace ptosim::traces {
namespace {

/// Two boards differ by about this factor, so two times that are closer than this count as unordered.
constexpr double kRepeatability = 1.05;

/// Pairs of measured and predicted times, and the statistics of their errors.
struct Errors {
  void add(double measured, double predicted) { times.emplace_back(measured, predicted); }

  double mean_percent() const {
    double sum = 0;
    for (const auto& [measured, predicted] : times) sum += std::abs(predicted / measured - 1);
    return 100 * sum / static_cast<double>(times.size());
  }
  double worst_percent() const {
    double worst = 0;
    for (const auto& [measured, predicted] : times) worst = std::max(worst, std::abs(predicted / measured - 1));
    return 100 * worst;
  }
  /// Returns how many pairs of points the model puts in the right order, and how many pairs have a clear measured
  /// order.
  std::pair<int, int> ordered_pairs() const {
    std::pair pairs{0, 0};
    for (const auto& fast : times) {
      for (const auto& slow : times) {
        if (slow.first <= fast.first * kRepeatability) continue;
        pairs.first += slow.second > fast.second ? 1 : 0;
        ++pairs.second;
      }
    }
    return pairs;
  }

  std::vector<std::pair<double, double>> times;
};

using Key = std::pair<std::string, std::string>;

/// The errors of one family of kernels, when it is part of the fit and when it is left out.
struct Family {
  Errors fitted;
  Errors held_out;
};

std::map<Key, Errors> op_errors(const Calibration& calibration) {
  std::map<Key, Errors> sets;
  for (const models::OpPoint& point : calibration.ops)
    sets[{point.set, point.chip}].add(point.cycles, point.predicted(calibration.catalogue.chip(point.chip)));
  return sets;
}

void add(const models::KernelPoint& point, Family& family) {
  family.fitted.add(point.time_us, point.predicted_us);
  if (point.held_out_us) family.held_out.add(point.time_us, *point.held_out_us);
}

std::map<Key, Family> kernel_errors(const Calibration& calibration) {
  std::map<Key, Family> families;
  for (const models::KernelPoint& point : calibration.kernels)
    add(point, families[{std::string(name_of(point.replay.chip.arch)), point.family}]);
  return families;
}

std::string cells_of(const Errors& errors, bool has_order) {
  if (errors.times.empty()) return " | | |";
  const auto [right, all] = errors.ordered_pairs();
  return fmt::format(" {:.1f}% | {:.1f}% | {}|", errors.mean_percent(), errors.worst_percent(),
                     has_order ? fmt::format("{} of {} ", right, all) : "");
}

Json errors_json(const Errors& errors, bool has_order) {
  if (errors.times.empty()) return nullptr;
  Json result{{"points", errors.times.size()},
              {"mean_percent", errors.mean_percent()},
              {"worst_percent", errors.worst_percent()}};
  if (!has_order) return result;
  const auto [right, all] = errors.ordered_pairs();
  result.update({{"pairs", all}, {"pairs_in_order", right}});
  return result;
}

void write_kernels(std::ostream& out, const Calibration& calibration, bool lists_rows) {
  out << "\n| Family | Arch | Rows | Mean | Worst | In order | Left out: mean | Worst | In order |\n"
         "|---|---|---|---|---|---|---|---|---|\n";
  for (const auto& [key, family] : kernel_errors(calibration)) {
    fmt::print(out, "| {} | {} | {} |{}{}\n", key.second, key.first, family.fitted.times.size(),
               cells_of(family.fitted, true), cells_of(family.held_out, true));
  }
  Family all;
  for (const models::KernelPoint& point : calibration.kernels) add(point, all);
  fmt::print(out, "| all | | {} |{}{}\n", all.fitted.times.size(), cells_of(all.fitted, false),
             cells_of(all.held_out, false));
  if (!lists_rows) return;
  out << "\n| Family | Chip | Measured us | Fitted | Error | Left out | Configuration "
         "|\n|---|---|---|---|---|---|---|\n";
  for (const models::KernelPoint& point : calibration.kernels) {
    const auto error = [&](double time) { return fmt::format("{:+.1f}%", 100 * (time / point.time_us - 1)); };
    fmt::print(out, "| {} | {} | {} | {} | {} | {} | {} |\n", point.family, point.replay.chip.name, point.time_us,
               point.is_fitted() ? "yes" : "no", error(point.predicted_us),
               point.held_out_us ? error(*point.held_out_us) : "", point.label);
  }
}

}  // namespace

void write_calibration(std::ostream& out, const Calibration& calibration, bool lists_rows) {
  out << "| Op rows | Chip | Points | Mean | Worst |\n|---|---|---|---|---|\n";
  for (const auto& [key, errors] : op_errors(calibration)) {
    fmt::print(out, "| {} | {} | {} | {:.1f}% | {:.0f}% |\n", key.first, key.second, errors.times.size(),
               errors.mean_percent(), errors.worst_percent());
  }
  if (!calibration.kernels.empty()) write_kernels(out, calibration, lists_rows);
  out << '\n';
  for (const auto& [family, rows] : calibration.not_run)
    fmt::print(out, "not run: {} rows of {}, which no launch covers\n", rows, family);
  if (calibration.numbers_fitted_to_ops > 0)
    fmt::print(out, "{} numbers are fitted to the op rows\n", calibration.numbers_fitted_to_ops);
  for (const models::Catalogue::Parameter& parameter : calibration.catalogue.parameters()) {
    if (parameter.value() != parameter.entry.value)
      fmt::print(out, "{}: {} goes from {} to {}\n", parameter.owner, parameter.number.key, parameter.entry.value,
                 parameter.value());
  }
}

void write_calibration_json(std::ostream& out, const Calibration& calibration) {
  Json result{{"schema", 1},
              {"op_sets", Json::array()},
              {"families", Json::array()},
              {"kernels", Json::array()},
              {"not_run", calibration.not_run},
              {"changes", Json::array()}};
  for (const auto& [key, errors] : op_errors(calibration))
    result["op_sets"].push_back({{"set", key.first}, {"chip", key.second}, {"errors", errors_json(errors, false)}});
  for (const auto& [key, family] : kernel_errors(calibration)) {
    result["families"].push_back({{"set", key.second},
                                  {"arch", key.first},
                                  {"errors", errors_json(family.fitted, true)},
                                  {"left_out", errors_json(family.held_out, true)}});
  }
  for (const models::KernelPoint& point : calibration.kernels) {
    result["kernels"].push_back({{"set", point.family},
                                 {"chip", point.replay.chip.name},
                                 {"config", point.label},
                                 {"measured_us", point.time_us},
                                 {"is_fitted", point.is_fitted()},
                                 {"predicted_us", point.predicted_us},
                                 {"left_out_us", point.held_out_us ? Json(*point.held_out_us) : Json()}});
  }
  for (const models::Catalogue::Parameter& parameter : calibration.catalogue.parameters()) {
    if (parameter.value() == parameter.entry.value) continue;
    result["changes"].push_back({{"chip", parameter.owner},
                                 {"key", parameter.number.key},
                                 {"before", parameter.entry.value},
                                 {"after", parameter.value()}});
  }
  out << to_text(result, 2) << '\n';
}

}  // namespace ptosim::traces
