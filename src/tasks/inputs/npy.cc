#include "tasks/inputs/npy.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <string_view>

#include "core/bytes.h"
#include "ir/graph.h"
#include "text/strings.h"

namespace plumb::tasks {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view kNpyMagic = "\x93NUMPY";
constexpr std::size_t kNpyLengthAt = kNpyMagic.size() + 2;  // After the version's two bytes.

struct NpyHeader {
  ElementType type = {};
  bool big_endian = false;
  bool fortran_order = false;
  Shape shape = {};
};

// The header is a Python dictionary. This returns its text from the value of `key` onwards.
std::string_view value_after(std::string_view header, std::string_view key) {
  const std::size_t colon = header.find(':', header.find(key));
  return colon == std::string_view::npos ? "" : trim(header.substr(colon + 1));
}

Outcome<> parse_npy_type(std::string_view value, NpyHeader& header) {
  if (value.starts_with('[')) return refusal("it holds records, not plain numbers");
  const std::vector<std::string_view> quoted = split(value, "'\"");
  if (quoted.size() < 3) return refusal("its .npy header names no element type");
  const std::string_view code = trim(quoted[1], "<>|=");
  header.big_endian = quoted[1].starts_with('>');
  for (const std::string_view known :
       {"f2", "f4", "f8", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "b1", "c8"}) {
    if (code != known) continue;
    header.type = {code[0], static_cast<std::size_t>(code[1] - '0')};
    return {};
  }
  if (code == "O") return refusal("it holds pickled Python objects, not plain numbers");
  return refusal("its elements have the type '", printable(code), "', which no model takes");
}

Outcome<Shape> parse_npy_shape(std::string_view value) {
  const std::size_t end = value.find(')');
  if (!value.starts_with('(') || end == std::string_view::npos) {
    return refusal("its .npy header gives no shape");
  }
  Shape shape;
  const std::string_view dims = trim(value.substr(1, end - 1), ", ");
  if (dims.empty()) return shape;
  for (const std::string_view word : split(dims, ",")) {
    const std::optional<std::size_t> dim = parse_digits(trim(word, " L"));  // Python 2 wrote 3L.
    if (!dim || *dim > kMaxBytes || shape.rank() == Shape::kMaxRank) {
      return refusal("its shape (", printable(dims), ") is malformed or too large");
    }
    shape.push_back(static_cast<std::int32_t>(*dim));
  }
  return shape;
}

Outcome<NpyHeader> parse_npy_header(std::string_view text) {
  NpyHeader header;
  PLUMB_TRY(parse_npy_type(value_after(text, "descr"), header));
  PLUMB_TRY_VALUE(shape, parse_npy_shape(value_after(text, "shape")));
  header.shape = shape;
  const std::string_view order = value_after(text, "fortran_order");
  header.fortran_order = order.starts_with("True");
  if (!header.fortran_order && !order.starts_with("False")) {
    return refusal("its .npy header does not say whether it is in Fortran order");
  }
  return header;
}

// Where the element that is `index`th in C order lies in Fortran order.
std::size_t fortran_index(std::size_t index, const Shape& shape) {
  std::size_t position = 0;
  for (int axis = shape.rank() - 1; axis >= 0; --axis) {
    position = position * shape[axis] + index % shape[axis];
    index /= shape[axis];
  }
  return position;
}

runtime::Bytes in_native_order(const NpyHeader& header, const std::byte* data, std::size_t bytes) {
  runtime::Bytes ordered(data, data + bytes);
  if (!header.fortran_order && !header.big_endian) return ordered;
  const std::size_t size = header.type.size;
  for (std::size_t i = 0; i < bytes / size; ++i) {
    std::byte* element = ordered.data() + i * size;
    if (header.fortran_order)
      std::copy_n(data + fortran_index(i, header.shape) * size, size, element);
    // Each part of a complex number has its own bytes reversed.
    const std::size_t part = header.type.kind == 'c' ? size / 2 : size;
    for (std::size_t at = 0; header.big_endian && at < size; at += part) {
      std::reverse(element + at, element + at + part);
    }
  }
  return ordered;
}

}  // namespace

ElementType ElementType::of(DType type) { return {name_of(type)[0], size_of(type)}; }

std::string ElementType::name() const {
  if (kind == 'b') return "bool";
  if (kind == 'c') return concat("complex", size * 8);
  if (kind == 'f') return concat("float", size * 8);
  return concat(kind == 'u' ? "uint" : "int", size * 8);
}

bool is_npy(ConstBuffer file) { return as_text(file).starts_with(kNpyMagic); }

Outcome<Array> decode_npy(ConstBuffer file) {
  const LoadError cut_short = refusal("it ends inside its .npy header");
  if (!is_npy(file) || file.size() < kNpyLengthAt + sizeof(std::uint32_t)) return cut_short;
  const int version = load<std::uint8_t>(file.data(), kNpyMagic.size());
  if (version < 1 || version > 3) return refusal("its .npy version, ", version, ", is unknown");
  const std::byte* length_field = file.data() + kNpyLengthAt;
  const std::size_t start = kNpyLengthAt + (version == 1 ? 2 : 4);
  const std::size_t length =
      version == 1 ? load<std::uint16_t>(length_field) : load<std::uint32_t>(length_field);
  if (length > file.size() - start) return cut_short;
  PLUMB_TRY_VALUE(header, parse_npy_header(as_text(file).substr(start, length)));

  const std::size_t bytes = file.size() - start - length;
  if (bytes % header.type.size != 0 ||
      static_cast<std::int64_t>(bytes / header.type.size) != header.shape.elements()) {
    return refusal("it is truncated or damaged: ", header.type.name(), " ", header.shape,
                   " does not take ", bytes, " bytes");
  }
  return Array{header.type, header.shape,
               in_native_order(header, file.data() + start + length, bytes)};
}

runtime::Bytes encode_npy(DType type, const Shape& shape, ConstBuffer values) {
  constexpr std::size_t kDataAlignment = 64;
  constexpr std::size_t kStart = kNpyLengthAt + sizeof(std::uint16_t);
  const ElementType element = ElementType::of(type);
  const std::string header =
      concat("{'descr': '", element.size == 1 ? "|" : "<", std::string(1, element.kind),
             element.size, "', 'fortran_order': False, 'shape': (", join(shape, ", "),
             shape.rank() == 1 ? "," : "", "), }");
  const std::size_t data_at = round_up(kStart + header.size() + 1, kDataAlignment);

  runtime::Bytes file(data_at + values.size(), std::byte{' '});
  std::ranges::copy(std::as_bytes(std::span(kNpyMagic)), file.data());
  store<std::uint16_t>(&file[kNpyMagic.size()], 0, 1);  // Version 1.0.
  store(&file[kNpyLengthAt], 0, static_cast<std::uint16_t>(data_at - kStart));
  std::ranges::copy(std::as_bytes(std::span(header)), &file[kStart]);
  file[data_at - 1] = std::byte{'\n'};
  std::copy_n(values.data(), values.size(), file.data() + data_at);
  return file;
}

}  // namespace plumb::tasks
