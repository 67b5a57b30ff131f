// A Program's layers and steps as constexpr tables, all of which can stay in flash. Their types are
// those of program/chain.h and firmware/runtime/steps.h, whose fields they give in order.
#include <set>
#include <vector>

#include "core/target.h"
#include "firmware/codegen/codegen.h"
#include "firmware/codegen/custom_functions.h"
#include "firmware/codegen/fill_template.h"

namespace plumb::firmware {
namespace {

// Writes the definitions of the tables. Each define_ function returns the expression by which
// later source refers to what it defined.
class TableWriter {
 public:
  TableWriter(const Program& program, const CustomFunctions& custom)
      : program_(program), custom_(custom) {}

  [[nodiscard]] const std::string& text() const { return text_; }

  std::string define_layers() {
    std::vector<std::string> rows;
    for (const Layer& layer : program_.layers) {
      const std::size_t index = rows.size();
      text_ += fmt::format("\n// Layer {}, {}.\n", index, name_of(layer.op));
      const std::string inputs = define_operands(concat("kInputs", index), layer.inputs);
      const std::string outputs = define_operands(concat("kOutputs", index), layer.outputs);
      const Domain& domain = layer.domain;
      rows.push_back(
          fmt::format("{{{}, {}, {}, {},\n     {}, {}}}", define_kernel(layer, index),
                      initializer_of(layer.params), inputs, outputs, initializer_of(layer.scratch),
                      braced(domain.images, domain.rows, domain.columns, domain.blocks)));
    }
    text_ += "\n";
    return define_array("StaticLayer", "kLayers", rows);
  }

  std::string define_steps() {
    text_ += "\n";
    std::vector<std::string> rows;
    for (const Step& step : program_.steps) {
      rows.push_back(braced(step.first_layer, define_schedule(step)));
    }
    return define_array("firmware::FirmwareStep", "kSteps", rows);
  }

 private:
  template <class... Fields>
  static std::string braced(const Fields&... fields) {
    return concat("{", join(std::vector{text_of(fields)...}, ", "), "}");
  }

  // Firmware binds no buffers, so inputs and outputs are places in the arena.
  [[nodiscard]] std::string initializer_of(const Operand& operand) const {
    return braced(operand.base == Operand::Base::constants ? "kConstants" : "kArena", 0,
                  program_.entry_points[0].in_arena(operand).offset, operand.ring_rows);
  }

  std::string define_kernel(const Layer& layer, std::size_t index) {
    if (layer.custom == nullptr) return concat(layer.kernel.space, "::", layer.kernel.function);
    std::string kernel = concat("custom_layer_", index);
    text_ += custom_.define_kernel(kernel, *layer.custom, index);
    return kernel;
  }

  std::string define_operands(const std::string& name, std::span<const Operand> operands) {
    std::vector<std::string> items;
    for (const Operand& operand : operands) items.push_back(initializer_of(operand));
    return define_array("Operand", name, items);
  }

  std::string define_schedule(const Step& step) {
    if (!step.is_chain()) return "{}";
    std::vector<std::string> items;
    for (const RowCall& call : step.schedules[0]) {
      items.push_back(braced(call.layer, call.first_row, call.rows));
    }
    return define_array("RowCall", concat("kSchedule", step.first_layer), items);
  }

  std::string define_array(std::string_view type, const std::string& name,
                           std::span<const std::string> items) {
    constexpr std::size_t kLineWidth = 100;
    if (items.empty()) return "{}";  // C++ has no empty array, but this makes an empty span.
    std::string line = fmt::format("constexpr {} {}[] = {{", type, name);
    for (std::size_t i = 0; i < items.size(); ++i) {
      const std::string item = items[i] + (i + 1 < items.size() ? "," : "};");
      if (line.size() + 1 + item.size() > kLineWidth) {
        text_ += line + "\n";
        line = "    " + item;
      } else {
        line += i == 0 ? item : " " + item;
      }
    }
    text_ += line + "\n";
    return name;
  }

  const Program& program_;
  const CustomFunctions& custom_;
  std::string text_;
};

std::string declare_kernels(const Program& program) {
  std::set<std::string> lines;
  for (const Layer& layer : program.layers) {
    if (layer.custom != nullptr) continue;
    lines.insert(fmt::format("namespace {} {{ KernelFunction {}; }}\n", layer.kernel.space,
                             layer.kernel.function));
  }
  return join(lines, "");
}

// Compiling for another core gives this message in place of undefined symbols.
std::string core_check(Target target) {
  const Features features = features_of(target);
  if (!features.has(Feature::dsp)) return "";
  const char* const macro =
      features.has(Feature::helium) ? "__ARM_FEATURE_MVE" : "__ARM_FEATURE_DSP";
  return fill_template("core_check.cc.in", fmt::arg("feature_macro", macro),
                       fmt::arg("target", name_of(target)));
}

}  // namespace

std::string firmware_program(const std::string& name, const Program& program) {
  const CustomFunctions custom(name, program);
  TableWriter tables(program, custom);
  const std::string layers = tables.define_layers();
  const std::string steps = tables.define_steps();
  return fill_template(
      "program.cc.in", fmt::arg("name", name), fmt::arg("core_check", core_check(program.target)),
      fmt::arg("prelude", firmware_prelude(name)), fmt::arg("steps_header", kStepsHeader),
      fmt::arg("custom_include",
               custom.empty() ? "" : concat("#include \"", kCustomCallHeader, "\"\n")),
      fmt::arg("kernel_declarations", declare_kernels(program)), fmt::arg("tables", tables.text()),
      fmt::arg("layers", layers), fmt::arg("steps", steps));
}

}  // namespace plumb::firmware
