// The report on one kernel, and the parts that it is made of.
#pragma once

#include <memory>
#include <optional>
#include <ostream>
#include <span>
#include <string>
#include <vector>

#include "models/timeline.hpp"
#include "sim/api/finding.hpp"
#include "sim/api/modes.hpp"
#include "traces/sources.hpp"
#include "traces/summary.hpp"

namespace ptosim::traces {

/// The name of an argument, and its assumed or given value in words.
struct Assumption {
  std::string name;
  std::string value;
};

/// How far an element may be from its golden. It passes if either bound lets it.
struct Tolerance {
  double rtol = 0;  // `rtol` and `atol` apply to floats only.
  double atol = 0;
  uint64_t ulp = 0;

  /// Returns text such as "rtol 0.001, ulp 1", or "exact".
  std::string to_string() const;
};

/// The result of comparing one buffer with its expected values.
struct Comparison {
  /// The shapes of the two sides.
  struct Shapes {
    std::vector<int64_t> actual;
    std::vector<int64_t> expected;
  };
  /// One element that differs.
  struct Mismatch {
    int64_t index = 0;
    std::string actual;
    std::string expected;
    std::vector<int64_t> coordinates;  // Empty if the shape is unknown.
    std::optional<uint64_t> ulps;      // Absent for a NaN.
  };
  /// A group of wrong elements: those that one op was the last to write or, without a location, those that no op wrote.
  struct Culprit {
    std::optional<sim::Location> location;
    std::string op;
    int64_t elements = 0;
    std::string pattern;
  };

  std::string name;
  std::string file;
  isa::DType dtype = isa::DType::F32;
  Tolerance tolerance;
  int64_t count = 0;
  int64_t mismatches = 0;
  int64_t dont_care = 0;
  std::optional<int64_t> wrong_size_bytes;  // The actual size, if it is wrong. No element is then compared.
  std::optional<Shapes> wrong_shape;        // Set if the shapes differ. No element is then compared.
  std::optional<Mismatch> worst;
  std::vector<Culprit> culprits;

  bool differs() const { return mismatches > 0 || wrong_size_bytes || wrong_shape; }
};

/// A summary of the golden data that the `golden` command made for one output.
struct Golden {
  std::string name;
  isa::DType dtype = isa::DType::F32;
  int64_t count = 0;
  int64_t stored = 0;  // The elements that the kernel writes.
  int64_t dont_care = 0;
  Tolerance tolerance;
  std::string reason;
};

/// A tile that --dump wrote.
struct Dump {
  std::string file;
  sim::Location location;
  std::string what;
};

/// The final contents of a buffer that the launch wrote.
struct Contents {
  std::size_t position = 0;        // Its position among the kernel's parameters.
  std::vector<std::string> names;  // Every name that refers to it. The name in the source is last.
  isa::DType dtype = isa::DType::F32;
  std::string bytes;
};

/// A further control path that `check` explored, described by the assumed values that it changed.
struct OtherPath {
  std::vector<Assumption> arguments;
  int64_t instructions = 0;
};

/// One op that --fix added, before or after a location in the original kernel.
struct Repair {
  sim::Location location;
  bool after = false;
  std::string op;
};

/// How one buffer under the chosen schedule differs from the same buffer under the eager schedule.
struct Divergence {
  std::string name;
  int64_t elements = 0;
  int64_t first_index = 0;
};

/// A finding that a baseline or a comment accepts, so that it does not count.
struct Accepted {
  sim::Finding finding;
  Acceptance acceptance;
};

/// One of the shares into which --shard divides a batch of kernels. The kernels go to the shards in turn.
struct Shard {
  static constexpr int64_t kMaxCount = 1 << 20;

  int64_t index = 1;
  int64_t count = 1;
  int64_t kernels = 0;  // The number of kernels in the whole batch.
  std::string corpus;   // A digest of the names of those kernels.

  int64_t index_for(int64_t position) const { return position % count + 1; }
  int64_t share() const { return (kernels + count - index) / count; }
};

/// The version of pto-isa that a result stands for.
struct Library {
  std::string folder;  // The include folder that --pto-isa gave. It is empty for the built-in model.
  bool is_of_cpp = false;
};

/// Everything that a user is told about one kernel.
struct Report {
  std::string file;
  std::optional<Part> part;
  bool continues_file = false;  // The result before it is for another kernel or part of the same file.
  std::vector<std::string> entry;
  std::optional<isa::Arch> arch;
  std::optional<Library> library;  // Absent for an NVVM kernel, and for one that did not build.
  int block_dim = 1;
  int ranks = 1;
  std::optional<int> threads;  // The threads in a block, for an NVVM kernel.
  bool auto_sync = false;
  bool strict = false;
  sim::Schedule schedule = sim::Schedule::Eager;
  std::optional<int64_t> instructions;  // Absent if the kernel did not run.
  bool completed = false;
  std::shared_ptr<const models::Replay> replay;  // Present with the timeline, which points into it.
  std::optional<models::Timeline> timeline;
  Sources sources;
  std::vector<sim::Finding> findings;
  std::vector<Accepted> accepted;  // Findings that do not count.
  std::vector<Assumption> assumptions;
  std::vector<Assumption> given;  // The arguments that were not assumed.
  std::vector<OtherPath> other_paths;
  std::optional<std::vector<sim::Unreached>> unreached;  // Absent unless the kernel reached its end.
  std::optional<std::vector<Divergence>> divergences;
  std::optional<std::vector<Repair>> repairs;  // If present, the findings are those of the repaired kernel.
  std::optional<int64_t> redundant_cycles;
  std::vector<std::string> notes;
  std::string printed;  // What the kernel printed.
  std::vector<Comparison> comparisons;
  std::optional<std::vector<Golden>> goldens;
  std::optional<std::vector<Dump>> dumps;
  std::vector<Contents> buffers;  // Only for a caller that asks for them; rank by rank.
  std::vector<std::string> written_files;
  std::vector<std::string> inputs;  // The absolute path of each file that was read.
  bool warnings_fail = false;
  bool is_one_of_many = false;  // It is one launch of a host program, so others may have the findings that it lacks.
  bool refused = false;         // The input was bad, whatever kinds the findings have.
  std::shared_ptr<const void> sites;  // Keeps alive what the replay's actions point to.

  Status status() const;
  int64_t count_of(sim::Severity severity) const;
  /// Returns the timeline, or null if there is none or it ends at a hang and so says nothing about speed.
  const models::Timeline* timing() const { return completed && timeline ? &*timeline : nullptr; }
  double time_us() const { return static_cast<double>(timeline.value().cycles) / replay->chip.clock_mhz; }
};

int exit_status(Status status);

}  // namespace ptosim::traces
