// The folder that stands in for the vendor's toolkit, and the variables that lead to it.
#pragma once

#include <filesystem>
#include <optional>
#include <string_view>

namespace ptosim::toolkit {

/// Whether this is a name of the vendor's compiler. Under such a name, the ptosim program acts as that compiler.
bool is_vendors_compiler(std::string_view name);

/// Completes the toolkit's folder in the cache, and sets this process's environment as the toolkit's set_env.sh and an
/// installed torch_npu would. `pto_isa` is the include folder that kernels are to be built on, if there is one. Throws
/// a std::system_error if the folder cannot be made.
void enter(const std::optional<std::filesystem::path>& pto_isa);

}  // namespace ptosim::toolkit
