#include "doors/http/sort_keys.h"

#include "base/ascii.h"

namespace winnow::http {
namespace {

RequestedSort DefaultSort(std::string name, const Json& place) {
  const bool is_score = name == "_score" || name == "_hybrid_score";
  return {std::move(name), place, is_score ? " DESC" : " ASC"};
}

Result<RequestedSort> ReadSortKey(const Member& given) {
  RequestedSort key = DefaultSort(given.key, given.value);
  std::optional<Json> order = given.value;
  if (given.value.kind() == JsonKind::kObject) {
    WINNOW_ASSIGN(Keys keys, Keys::Of(given.value));
    order = keys.Take("order");
    if (const std::optional<Json> mode = keys.Take("mode")) {
      WINNOW_ASSIGN(const std::string name, mode->String());
      if (name != "min" && name != "max") return mode->Refuse("expected min or max");
      key.member = name == "min" ? "LEAST" : "GREATEST";
    }
    WINNOW_TRY(keys.Finish());
  }
  if (!order) return key;
  WINNOW_ASSIGN(const std::string direction, order->String());
  if (!IsOneOf(direction, {"asc", "desc"})) return order->Refuse("expected asc or desc");
  key.direction = SameWord(direction, "asc") ? " ASC" : " DESC";
  return key;
}

}  // namespace

Result<std::vector<RequestedSort>> ReadSortKeys(const Json& given) {
  WINNOW_ASSIGN(const std::vector<Json> list, given.List());
  std::vector<RequestedSort> keys;
  for (const Json& item : list) {
    if (item.kind() == JsonKind::kString) {
      keys.push_back(DefaultSort(*item.String(), item));
      continue;
    }
    WINNOW_ASSIGN(const std::vector<Member> members, item.Members());
    for (const Member& member : members) {
      WINNOW_ASSIGN(RequestedSort key, ReadSortKey(member));
      keys.push_back(std::move(key));
    }
  }
  return keys;
}

}  // namespace winnow::http
