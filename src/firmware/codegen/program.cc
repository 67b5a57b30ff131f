// A Program's tables and constants as C++, all of which can stay in flash.
#include <functional>
#include <set>
#include <sstream>
#include <utility>

#include "firmware/codegen/codegen.h"

namespace plumb::firmware {
namespace {

// Firmware binds no buffers, so inputs and outputs are places in the arena.
std::string operand_text(const Program& program, const Operand& operand) {
  std::size_t offset = operand.offset;
  if (operand.base == Operand::Base::input) offset += program.input_offsets[operand.position];
  if (operand.base == Operand::Base::output) offset += program.output_offsets[operand.position];
  return std::string(operand.base == Operand::Base::constants ? "{kConstants" : "{kArena") +
         ", 0, " + std::to_string(offset) + ", " + std::to_string(operand.ring_rows) + "}";
}

// Defines an array, and returns what initializes a span of it.
template <class Items, class Describe>
std::string define_array(std::ostream& out, const char* type, const std::string& name,
                         const Items& items, const Describe& describe) {
  constexpr std::size_t kLineWidth = 100;
  if (items.empty()) return "{}";
  std::string line = std::string("constexpr ") + type + " " + name + "[] = {";
  for (const auto& item : items) {
    const std::string& text = describe(item);
    if (line.size() + text.size() + 2 > kLineWidth)
      out << std::exchange(line, std::string(3, ' ')) << "\n";
    line.append(line.back() == '{' ? "" : " ").append(text).append(",");
  }
  line.back() = '}';
  out << line << ";\n";
  return name;
}

void declare_kernels(std::ostream& out, const Program& program) {
  std::set<std::string_view> declared;
  for (const Layer& layer : program.layers) {
    const Kernel& kernel = layer.kernel;
    if (!declared.insert(kernel.name).second) continue;
    out << "namespace " << kernel.space << " { KernelFunction " << kernel.function << "; }\n";
  }
}

std::string define_stages(std::ostream& out, const Program& program) {
  const auto describe = [&](const Operand& operand) { return operand_text(program, operand); };
  std::vector<std::string> stages;
  for (const Layer& layer : program.layers) {
    const std::string index = std::to_string(stages.size());
    out << "\n// Layer " << index << ", " << name_of(layer.op) << ".\n";
    const std::string inputs =
        define_array(out, "Operand", "kInputs" + index, layer.inputs, describe);
    const std::string outputs =
        define_array(out, "Operand", "kOutputs" + index, layer.outputs, describe);
    const Domain& domain = layer.domain;
    std::ostringstream stage;
    stage << "{" << layer.kernel.space << "::" << layer.kernel.function << ", "
          << describe(layer.params) << ", " << inputs << ", " << outputs << ",\n     "
          << describe(layer.scratch) << ", {" << domain.images << ", " << domain.rows << ", "
          << domain.columns << ", " << domain.blocks << "}}";
    stages.push_back(stage.str());
  }
  out << "\n";
  return define_array(out, "StaticLayer", "kStages", stages, std::identity());
}

std::string define_steps(std::ostream& out, const Program& program) {
  const auto describe = [](const RowCall& rows) {
    std::ostringstream text;
    text << "{" << rows.layer << ", " << rows.first_row << ", " << rows.rows << "}";
    return text.str();
  };
  std::vector<std::string> steps;
  out << "\n";
  for (const Step& step : program.steps) {
    const std::string first = std::to_string(step.first_layer);
    const std::string schedule = step.is_chain() ? define_array(out, "RowCall", "kSchedule" + first,
                                                                step.schedules[0], describe)
                                                 : "{}";
    steps.push_back(("{" + first).append(", ").append(schedule).append("}"));
  }
  return define_array(out, "firmware::FirmwareStep", "kSteps", steps, std::identity());
}

}  // namespace

std::string firmware_program(const std::string& name, const Program& program) {
  std::ostringstream out;
  out << "// Which kernels run, on which bytes, in which order.\n"
      << "#include \"../" << name << ".h\"\n\n#include \"firmware/runtime/steps.h\"\n\n"
      << "extern \"C\" const char " << name << "_constants[];\n\nnamespace plumb {\n\n";
  declare_kernels(out, program);
  out << "\nnamespace {\n\n"
         "[[maybe_unused]] constexpr auto kArena = Operand::Base::arena;\n"
         "[[maybe_unused]] constexpr auto kConstants = Operand::Base::constants;\n";
  const std::string stages = define_stages(out, program);
  const std::string steps = define_steps(out, program);
  out << "\nbool run_model(const Memory& memory, firmware::StageObserver* observer, void* context) "
         "{\n"
      << "  return firmware::run_steps(" << steps << ", " << stages
      << ", memory, observer, context);\n}\n\n"
      << "}  // namespace\n}  // namespace plumb\n\n"
      << "int " << name
      << "_run_observed(void* arena, void (*observer)(int, void*), void* context) {\n"
      << "  const plumb::Memory memory = {static_cast<std::byte*>(arena),\n"
      << "                                reinterpret_cast<const std::byte*>(" << name
      << "_constants)};\n"
      << "  return plumb::run_model(memory, observer, context) ? 0 : 1;\n}\n\n"
      << "int " << name << "_run(void* arena) { return " << name
      << "_run_observed(arena, nullptr, nullptr); }\n";
  return out.str();
}

std::string firmware_constants(const std::string& name, const Program& program) {
  constexpr std::size_t kBytesPerLine = 24;
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string text =
      "// Weights and parameters, packed for little-endian cores. A string compiles many times "
      "faster\n"
      "// than a list of numbers.\n"
      "#pragma GCC diagnostic ignored \"-Woverlength-strings\"\n\n"
      "extern \"C\" {\nalignas(" +
      std::to_string(kFirmwareAlignment) + ") extern const char " + name + "_constants[] =\n\"";
  for (std::size_t i = 0; i < program.constants.size(); ++i) {
    const auto byte = std::to_integer<std::size_t>(program.constants.data()[i]);
    if (i != 0 && i % kBytesPerLine == 0) text += "\"\n\"";
    text += {'\\', 'x', kDigits[byte / 16], kDigits[byte % 16]};
  }
  return text + "\";\n}\n";
}

}  // namespace plumb::firmware
