// The interface between the driver and the source languages: a file of kernels, and the kernel of one launch.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>

#include "frontends/kernel/kind.hpp"
#include "frontends/kernel/parameter.hpp"
#include "frontends/kernel/traits.hpp"
#include "sim/api/finding.hpp"
#include "sim/api/launch.hpp"
#include "sim/api/restart.hpp"

namespace ptosim {

/// The code of one launch: one function, or a cube and a vector function that share their arguments by position.
/// A kernel is always held by a std::shared_ptr, and keeps its file alive.
class Kernel : public std::enable_shared_from_this<Kernel> {
 public:
  /// A function, and the kind of core that runs it. A mixed kernel may have the same function in both parts.
  struct Part {
    std::size_t function = 0;  // Its position in the file.
    std::string name;
    isa::CoreKind kind = isa::CoreKind::Vector;
    const sim::SourceOp* site = nullptr;
    std::vector<Parameter> parameters;
    KernelTraits traits;
  };

  /// Gives the value that a core gets for the parameter at a position.
  using ArgumentSource = std::function<ArgumentValue(std::size_t position, const sim::Core& core)>;

  Kernel(const Kernel&) = delete;
  Kernel& operator=(const Kernel&) = delete;
  virtual ~Kernel() = default;

  isa::Arch arch() const { return arch_; }
  /// The only part, or the cube part and then the vector part.
  const std::vector<Part>& parts() const { return parts_; }
  /// The parameters of the part that has the most.
  const std::vector<Parameter>& parameters() const { return parameters_; }
  /// The traits of all parts together.
  const KernelTraits& traits() const { return traits_; }
  /// The name of each function, once.
  std::vector<std::string> names() const;
  /// Where a message about the whole kernel stands.
  const sim::Location& location() const { return parts_.front().site->location; }

  /// The programs of a launch. Each asks for its arguments as it starts, so their values may still change.
  std::vector<sim::Program> programs(const ArgumentSource& arguments) const;

  /// The code with sync or memory ops that runs have not reached. `entered` is their Outcome::entered_blocks.
  virtual std::vector<sim::Unreached> unreached(const std::vector<bool>& entered) const = 0;
  /// What a result must say about how the kernel was built.
  virtual std::vector<std::string> notes_on_build() const { return {}; }
  /// What the vendor's compiler would object to, although the kernel runs.
  virtual std::vector<std::string> notes_on_source() const { return {}; }
  /// Adds to the traits what a run has found out about a buffer.
  void learn(const sim::Restart& restart) { traits_ = traits_after(restart.buffer, restart.use); }

 protected:
  /// Throws a located sim::Error if the parts' parameters disagree, or if the parts are not of the kind asked for.
  Kernel(isa::Arch arch, std::vector<Part> parts, std::optional<KernelKind> asked);

  /// Runs one part's scalar code for one block. Throws a sim::Error if the kernel cannot go on.
  virtual void run(const Part& part, sim::Core& core, std::span<const ArgumentValue> arguments) const = 0;

  /// The traits that the kernel has if it puts a buffer to this use. `buffer` counts within one rank.
  KernelTraits traits_after(int buffer, sim::BufferUse use) const;

 private:
  isa::Arch arch_;
  std::vector<Part> parts_;
  std::vector<Parameter> parameters_;
  KernelTraits traits_;
};

/// Repeats work that runs the kernel, for as long as a run finds a new use of one of its buffers.
template <typename Work>
auto with_learning(Kernel& kernel, const Work& work) {
  return sim::with_restarts(work, [&](const sim::Restart& restart) {
    kernel.learn(restart);
    return true;
  });
}

/// The functions of a file that are launched together.
struct FunctionGroup {
  std::vector<std::size_t> positions;
  std::vector<std::string> names;
};

/// Which kernels of a file a request is for.
struct KernelChoice {
  enum class Launches : uint8_t { None, One, Each };

  std::vector<std::string> entries;  // With none, the file's own kernels are taken.
  std::optional<KernelKind> kind;
  Launches launches = Launches::One;
};

/// A source that has been compiled for a KernelChoice. It owns the sites that findings and recordings point to.
class KernelFile {
 public:
  /// What can be said of a file without running it.
  struct Verification {
    std::vector<std::string> entries;
    std::vector<sim::Finding> findings;
    bool has_functions = false;
  };

  virtual ~KernelFile() = default;

  virtual isa::Arch arch() const = 0;
  virtual Verification verify(const isa::Capacities& capacities) const = 0;
  /// What a result that launches nothing must say about how the file was built.
  virtual std::vector<std::string> notes_on_build() const { return {}; }
  /// The include folder of the user's pto-isa that it is built on, or "" for the built-in model.
  virtual std::string pto_isa() const { return {}; }

  /// The functions of each chosen launch. Throws a located sim::Error if the file has none, or lacks an entry.
  virtual std::vector<FunctionGroup> launches() const = 0;
  /// Throws a located sim::Error if these functions cannot be launched. The file's other kernels still can.
  virtual std::shared_ptr<Kernel> kernel(const FunctionGroup& group) const = 0;

  /// The kernel of a file that was compiled for one launch.
  std::shared_ptr<Kernel> only_kernel() const { return kernel(launches().front()); }
};

}  // namespace ptosim
