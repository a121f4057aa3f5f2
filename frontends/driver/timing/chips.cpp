#include "frontends/driver/timing/chips.hpp"

#include <fmt/ranges.h>

#include "frontends/driver/io/files.hpp"
#include "frontends/driver/io/located_json.hpp"

namespace ptosim::driver {

models::Description load_chip(const std::string& name_or_path, const sim::Location& named_at) {
  if (std::optional<models::Description> known = models::built_in(name_or_path)) return std::move(*known);
  if (!is_there(name_or_path)) {
    throw bad_input(named_at, "the chip {} is neither a file nor one of 910B, 910C, 950, {}", name_or_path,
                    fmt::join(models::built_in_names(), ", "));
  }
  const std::string text = read_text(name_or_path, named_at);
  const LocatedJson document(text, name_or_path);
  try {
    return models::parse_description(text);
  } catch (const models::BadDescription& error) {
    LocatedJson::Pointer pointer;
    for (const std::string& key : error.keys) pointer /= key;
    throw bad_input(document.locate(pointer), "{}", error.what());
  }
}

}  // namespace ptosim::driver
