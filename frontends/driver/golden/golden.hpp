// The core of `ptosim golden`, from the run that checks the kernel to the files of the folder.
#pragma once

#include "frontends/driver/golden/folder.hpp"
#include "frontends/driver/inspect/origins.hpp"

namespace ptosim::driver {

/// A probe that turns the outputs of a run into goldens, with their tolerances and don't-care elements.
class GoldenMaker final : public sim::Probe {
 public:
  /// `from_case` is the case or the harness that the launch comes from.
  GoldenMaker(const Request& request, const Case& from_case, const Kernel& kernel, Arguments& arguments);

  // As a probe, it watches the run whose results become the goldens.
  void start() override;
  void before(const sim::ProbedOp& effect) override;
  void after(const sim::ProbedOp& effect) override;

  /// Adds the outputs and the warnings about them to the report. It runs the launch again, several times.
  void examine(const sim::Launch& launch, const sim::Outcome& outcome, traces::Report& report);
  /// Returns the files of the golden folder. Their writers are valid for as long as this object lives.
  std::vector<FolderFile> files(const traces::Report& report);

 private:
  void fix_sizes();
  void collect(const sim::GmRanges& fifo_rings);
  /// Marks as don't-care each element in which the last run differs from the goldens. Returns the first such buffer.
  std::optional<int> mark_changed_elements();
  void find_dont_cares(const sim::Launch& launch, bool is_suspected);
  /// Marks as don't-care what depends on unset locals of a C++ kernel. An op whose value comes wholly from such a local
  /// also gets a finding.
  void follow_unset_locals(const sim::Launch& launch, traces::Report& report);
  void warn(traces::Report& report) const;
  std::optional<std::string> weakness_of(const Golden& golden) const;
  bool is_expected(std::size_t position) const;

  const Request& request_;
  const Case& case_;
  const Kernel& kernel_;
  Arguments& arguments_;
  LineageTracer tracer_;
  OriginWatch watch_;
  // For each set of source arguments, describes the first op that made a NaN or an infinity from them.
  std::vector<std::pair<sim::ArgumentMask, std::string>> not_finite_origins_;
  sim::ArgumentMask read_ = 0;  // The buffers whose inputs matter.
  sim::ArgumentMask with_files_ = 0;
  std::vector<Golden> goldens_;
};

}  // namespace ptosim::driver
