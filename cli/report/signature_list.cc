#include "cli/report/signature_list.h"

#include <cstdint>

#include "cli/report/describe.h"
#include "ir/graph.h"
#include "text/strings.h"

namespace plumb::cli {

std::string SignatureSummary::title() const {
  if (info.key.empty()) return "The first subgraph, which has no signature";
  return concat("Signature '", printable(info.key), "'");
}

void report_signatures(std::span<const SignatureSummary> signatures, Reply& reply) {
  Json::Array described;
  for (const SignatureSummary& signature : signatures) {
    const auto& [key, inputs, outputs, refusal] = signature.info;
    const auto arena = static_cast<std::int64_t>(signature.arena_bytes);
    Reply one = {concat("\n", signature.title(), described.empty() ? ", shown above" : "", ": ",
                        refusal ? "it cannot run" : counted(arena, "byte") + " of arena", "\n"),
                 {{"key", key.empty() ? Json() : Json(key)}}};
    report_tensors("  Input", "inputs", inputs, one);
    report_tensors("  Output", "outputs", outputs, one);
    if (refusal) {
      one.text += concat("  - ", join(split(refusal->message(), "\n"), "\n  - "), "\n");
      one.json.emplace_back("reasons", reasons_json(*refusal));
    } else {
      one.json.emplace_back("arena_bytes", arena);
    }
    described.emplace_back(one.json);
    if (signatures.size() > 1) {
      reply.text += one.text;
    } else if (!key.empty()) {
      reply.text += concat("\nIts only signature is '", printable(key), "'.\n");
    }
  }
  reply.json.emplace_back("signatures", described);
}

}  // namespace plumb::cli
