// ptosim golden, from the run that checks the kernel to the folder.
#pragma once

#include "frontends/driver/golden/folder.hpp"
#include "frontends/driver/inspect/origins.hpp"

namespace ptosim::driver {

class GoldenMaker final : public sim::Probe {
 public:
  /// `from_case` is the case or the harness that the launch comes from.
  GoldenMaker(const Request& request, const Case& from_case, const Kernel& kernel, Arguments& arguments);

  // It watches the run whose results become the goldens.
  void start() override;
  void before(const sim::Effect& effect) override;
  void after(const sim::Effect& effect) override;

  /// Adds the outputs and the warnings about them to the report. It runs the launch again, several times.
  void examine(const sim::Launch& launch, const sim::Outcome& outcome, traces::Report& report);
  /// Valid for as long as this is.
  std::vector<FolderFile> files(const traces::Report& report);

 private:
  void fix_sizes();
  void collect(const sim::Workspaces& fifo_rings);
  /// Marks as don't-care what the last run left other than the goldens have it. Returns the first such buffer.
  std::optional<int> mark_changed_elements();
  void find_dont_cares(const sim::Launch& launch, bool is_suspected);
  /// The same for the stack of a C++ kernel. A value that comes wholly from there is a finding too.
  void follow_unset_locals(const sim::Launch& launch, traces::Report& report);
  void warn(traces::Report& report) const;
  std::optional<std::string> weakness_of(const Golden& golden) const;
  bool is_expected(std::size_t position) const;

  const Request& request_;
  const Case& case_;
  const Kernel& kernel_;
  Arguments& arguments_;
  Tracer tracer_;
  OriginWatch watch_;
  std::vector<std::pair<sim::ArgumentMask, std::string>> not_finite_origins_;  // The first for each mask.
  sim::ArgumentMask read_ = 0;                                                 // The buffers whose inputs matter.
  sim::ArgumentMask with_files_ = 0;
  std::vector<Golden> goldens_;
};

}  // namespace ptosim::driver
