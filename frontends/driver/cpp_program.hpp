// A C++ kernel in the form that the driver has for IR, so that arguments, launches and reports exist once.
#pragma once

#include "frontends/cpp/device_source.hpp"
#include "frontends/driver/kernel.hpp"

namespace ptosim::driver {

/// A run has found out what the text of IR would have told, and has added it to the function's traits. The arguments
/// must be bound again.
class LearntMore : public std::exception {};

cpp::CoreKinds kinds_of(KernelKind kind);
bool is_cpp_source(const std::filesystem::path& path);
/// The names of the kernels that a source defines, as opposed to helpers and host code. Nothing is built or run.
std::vector<std::string> kernels_defined_in(const std::filesystem::path& path, bool takes_templates);

enum class Launches : uint8_t { None, One, Each };

/// The program holds the named functions, or else the file's kernels. For no launch, it is only built.
std::shared_ptr<const ir::Program> build_cpp(const std::string& path, const cpp::BuildOptions& options,
                                             const std::vector<std::string>& entries, std::optional<KernelKind> kind,
                                             Launches launches);
/// The functions of each launch that the program was built for.
std::vector<Functions> cpp_launches_in(const ir::Program& program);
/// Throws a sim::Error for a template without its arguments, or for a parameter that a launch cannot pass.
void require_launchable(const ir::Program& program, const Functions& functions);
/// The sync and memory ops that runs of a C++ kernel did not reach.
std::vector<traces::Unreached> list_unreached_cpp(const ir::Program& program, const Kernel& kernel,
                                                  const std::vector<bool>& entered);
/// What a result must say about the build of a C++ program, and about each launched entry whose kind was guessed.
std::vector<std::string> notes_on_build(const ir::Program& program, const std::vector<std::string>& launched);

}  // namespace ptosim::driver
