// What a firmware engineer sees of a model: its name and its C header.
#include <algorithm>
#include <charconv>
#include <cmath>
#include <iterator>
#include <sstream>

#include "firmware/codegen/codegen.h"

namespace plumb::firmware {
namespace {

constexpr std::size_t kLongestFirmwareName = 48;
constexpr std::size_t kLongestComment = 80;

// As <name>.h these would hide a header of the C library or of most firmware, or else CMake
// reserves them. Some file systems ignore case.
constexpr std::string_view kTakenNames =
    " all all_build alloca assert c clean complex cpuid ctype debug edit_cache endian errno fcntl"
    " features fenv float general help install inttypes limits locale m main malloc math memory"
    " newlib optimized package pthread rebuild_cache reent sched setjmp signal stdalign stdarg"
    " stdatomic stdbool stddef stdint stdio stdlib string strings test tgmath threads time uchar"
    " unistd wchar wctype zero_check ";

bool is_ascii_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }
bool is_ascii_alphanumeric(char c) { return is_ascii_letter(c) || (c >= '0' && c <= '9'); }

std::string in_capitals(std::string text) {
  for (char& c : text) c = c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c;
  return text;
}

// Nothing that is left can end a comment, splice a line or start a trigraph.
std::string for_comment(std::string_view text) {
  constexpr std::string_view kHarmless = " _-./:;,";
  std::string safe(text.substr(0, kLongestComment));
  for (char& c : safe) {
    if (!is_ascii_alphanumeric(c) && kHarmless.find(c) == std::string_view::npos) c = '_';
  }
  return safe;
}

// The shortest that reads back as the same float.
std::string float_literal(float value) {
  char digits[32];
  const auto written =
      std::to_chars(std::begin(digits), std::end(digits), std::isfinite(value) ? value : 0,
                    std::chars_format::scientific);
  return std::string(digits, written.ptr) + "f";
}

std::string c_type(DType type) {
  if (type == DType::float32) return "float";
  if (type == DType::float16) return "uint16_t";
  return std::string(type == DType::boolean ? "uint8" : name_of(type)) + "_t";
}

// `role` is "input" or "output".
void declare_tensors(std::ostream& out, const std::string& name, const std::string& role,
                     std::span<const TensorInfo> tensors, std::span<const std::size_t> offsets) {
  const std::string stem = name + "_" + role + "_";
  out << "\n#define " << in_capitals(stem) << "COUNT " << tensors.size() << "\n";
  for (std::size_t k = 0; k < tensors.size(); ++k) {
    const TensorInfo& tensor = tensors[k];
    const std::string function = stem + std::to_string(k);
    const std::string macro = in_capitals(function);
    const auto define = [&](const char* suffix, const auto&... parts) {
      out << "#define " << macro << suffix << " ";
      (out << ... << parts) << "\n";
    };
    std::string dims;
    for (const std::int32_t dim : tensor.shape)
      dims += (dims.empty() ? "" : ", ") + std::to_string(dim);

    out << "\n/* \"" << for_comment(tensor.name) << "\", " << name_of(tensor.type) << " */\n";
    define("_OFFSET", offsets[k]);
    define("_BYTES", tensor.bytes);
    define("_ELEMENTS", tensor.shape.elements());
    define("_RANK", tensor.shape.rank());
    define("_SHAPE", "{", dims.empty() ? "1" : dims, "}");
    define("_SCALE", float_literal(tensor.scale));
    define("_ZERO_POINT", "(", tensor.zero_point, ")");
    const std::string pointer = (role == "input" ? "" : "const ") + c_type(tensor.type) + "*";
    out << "static inline " << pointer << " " << function << "(void* arena) {\n  return ("
        << pointer << ")(void*)((char*)arena + " << macro << "_OFFSET);\n}\n";
  }
}

void declare_functions(std::ostream& out, const std::string& name, const Program& program) {
  out << "/* Computes the outputs from the inputs. Returns 0, or 1 if an index or a divisor that "
         "came\n"
         "   from data was unusable. It has no other state, so runs in separate arenas may "
         "overlap.\n   "
      << (program.keeps_inputs
              ? "It leaves the inputs as they were."
              : "It may overwrite the inputs, and writing an input may overwrite outputs.")
      << " */\nint " << name << "_run(void* arena);\n\n"
      << "/* Likewise, and calls `observer` each time that a layer, or a few rows of one, is "
         "done.\n"
         "   Layers are numbered as by `plumb inspect`. */\nint "
      << name
      << "_run_observed(void* arena, void (*observer)(int layer, void* context), void* context);\n";
}

}  // namespace

std::string firmware_name(std::string_view wish) {
  std::string name;
  for (const char c : wish.substr(0, kLongestFirmwareName)) {
    if (is_ascii_alphanumeric(c)) {
      name += c;
    } else if (!name.empty() && name.back() != '_') {
      name += '_';
    }
  }
  if (name.ends_with('_')) name.pop_back();
  if (name.empty()) return "model";
  const bool is_taken = in_capitals(std::string(kTakenNames)).find(in_capitals(" " + name + " ")) !=
                        std::string::npos;
  return is_ascii_letter(name[0]) && !is_taken ? name : "model_" + name;
}

std::string firmware_header(const std::string& name, const Program& program,
                            std::span<const TensorInfo> inputs,
                            std::span<const TensorInfo> outputs) {
  const std::string prefix = in_capitals(name);
  std::ostringstream out;
  out << "/* A model compiled for " << name_of(program.target)
      << ". Fill the inputs, run, and read the outputs. All of them lie\n"
         "   in the arena, which is the only RAM that it needs besides the stack.\n\n"
         "   real value = SCALE * (stored value - ZERO_POINT), unless SCALE is 0. */\n"
      << "#ifndef " << prefix << "_PLUMB_H\n#define " << prefix << "_PLUMB_H\n\n"
      << "#include <stdint.h>\n\n#ifdef __cplusplus\nextern \"C\" {\n#endif\n\n"
      << "#define " << prefix << "_ARENA_BYTES " << program.arena_bytes << "\n"
      << "#define " << prefix << "_ARENA_ALIGNMENT " << kFirmwareAlignment << "\n"
      << "#define " << prefix << "_CONSTANT_BYTES " << program.constants.size() << "\n"
      << "#define " << prefix << "_LAYER_COUNT " << program.layers.size() << "\n\n";
  declare_functions(out, name, program);
  declare_tensors(out, name, "input", inputs, program.input_offsets);
  declare_tensors(out, name, "output", outputs, program.output_offsets);
  out << "\n#ifdef __cplusplus\n}\n#endif\n\n#endif\n";
  return out.str();
}

}  // namespace plumb::firmware
