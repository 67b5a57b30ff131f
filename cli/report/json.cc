#include "cli/report/json.h"

#include <nlohmann/json.hpp>

namespace plumb::cli {

using Document = nlohmann::ordered_json;

struct Json::Value {
  explicit Value(Document value) : document(std::move(value)) {}
  Document document;

  [[nodiscard]] std::string text(int indent) const {
    return document.dump(indent, ' ', /*ensure_ascii=*/true, Document::error_handler_t::replace);
  }
};

Json::Json() : value_(std::make_shared<Value>(Document())) {}
Json::Json(bool value) : value_(std::make_shared<Value>(Document(value))) {}
Json::Json(std::int64_t value) : value_(std::make_shared<Value>(Document(value))) {}
Json::Json(double value) : value_(std::make_shared<Value>(Document(value))) {}
Json::Json(const std::string& value) : value_(std::make_shared<Value>(Document(value))) {}

Json::Json(const Array& items) {
  Document array = Document::array();
  for (const Json& item : items) array.push_back(item.value_->document);
  value_ = std::make_shared<Value>(std::move(array));
}

Json::Json(const Object& members) {
  Document object = Document::object();
  for (const auto& [key, member] : members) object[key] = member.value_->document;
  value_ = std::make_shared<Value>(std::move(object));
}

std::string Json::text() const { return value_->text(2); }

std::string Json::line() const { return value_->text(-1); }

}  // namespace plumb::cli
