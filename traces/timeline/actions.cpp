#include "traces/timeline/actions.hpp"

#include <fmt/ranges.h>

#include "isa/work.hpp"

namespace ptosim::traces {

std::string shapes_of(const sim::Action& action) {
  const isa::OpDef* op = action.profile.op;
  std::vector<std::string> shapes;
  for (const isa::Profile::Part& part : action.profile.parts) {
    const bool is_named = op != nullptr && part.operand < op->operands.size();
    shapes.push_back(fmt::format("{} {}x{} {} in {}", is_named ? op->operands[part.operand].name : "tile", part.rows,
                                 part.cols, name_of(part.dtype), memory_name(part.space)));
  }
  return fmt::to_string(fmt::join(shapes, ", "));
}

Json work_json(const sim::Action& action) {
  if (action.kind != sim::Action::Kind::Run) return Json::object();
  const isa::Work work = work_of(action.profile);
  int64_t written = 0;
  for (const isa::Profile::Part& part : action.profile.parts)
    written += writes(part.role) && part.sizes_work ? part.bytes() : 0;
  Json result{{"shapes", shapes_of(action)}, {"bytes", work.move.bytes > 0 ? work.move.bytes : written}};
  if (work.unit.cost == isa::CostClass::Move) {
    result["bursts"] = work.move.bursts;
  } else if (work.unit.cost == isa::CostClass::Matmul) {
    result["multiply_adds"] = work.cube_macs;
  } else {
    result["repeats"] = work.repeats() + work.scalar_elements;
  }
  return result;
}

}  // namespace ptosim::traces
