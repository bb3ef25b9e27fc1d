#include "doors/http/handlers.h"

namespace winnow::http {
namespace {

class WriteHandler : public Handler {
 public:
  WriteHandler(Exchange& exchange, Verb verb) : Handler(exchange) { plan_.verb = verb; }

  Result<void> Start() override {
    WINNOW_ASSIGN(const Json request, document_.Parse(exchange_.request().body));
    WINNOW_TRY(Plan(request));
    is_planned_ = true;
    return exchange_.Run(std::move(plan_.statement), [this](const Effect& effect) {
      Report(effect);
      return Result<void>();
    });
  }

  void Refuse(const Error& error) override {
    // To Manticore, whatever the table refuses is a conflict.
    const bool is_refused = error.code == ErrorCode::kNotFound ||
                            (StatusOf(error) < 500 && error.code != ErrorCode::kDenied);
    const int status = is_planned_ && is_refused ? 409 : StatusOf(error);
    JsonWriter& json = exchange_.reply().Restart(status).Object().Key("error").Object();
    json.Key("type").String(is_planned_ ? "action_request_validation_exception"
                                        : "parse_exception");
    json.Key("reason").String(error.message).Key("table").String(plan_.table).Close();
    json.Key("status").Integer(status);
  }

 protected:
  virtual Result<void> Plan(const Json& request) { return PlanWrite(plan_.verb, request, plan_); }

  WritePlan plan_;

 private:
  void Report(const Effect& effect) {
    JsonWriter& json = exchange_.reply().json().Object().Key("table").String(plan_.table);
    const std::string id = plan_.IdOfRow(effect.last_insert_id);
    const bool found = effect.affected_rows != 0;
    if (!id.empty()) json.Key("id").Raw(id);
    if (plan_.adds_row()) {
      const bool creates = plan_.verb == Verb::kInsert;
      json.Key("created").Bool(creates).Key("result").String(creates ? "created" : "updated");
      json.Key("status").Integer(creates ? 201 : 200);
    } else if (id.empty()) {
      json.Key(plan_.verb == Verb::kUpdate ? "updated" : "deleted").Count(effect.affected_rows);
    } else if (plan_.verb == Verb::kUpdate) {
      json.Key("result").String(found ? "updated" : "noop");
    } else {
      json.Key("found").Bool(found).Key("result").String(found ? "deleted" : "not found");
    }
    if (!effect.warnings.empty()) json.Key("warning").String(effect.warnings);
  }

  JsonDocument document_{exchange_.memory()};
  bool is_planned_ = false;
};

class PartialReplaceHandler final : public WriteHandler {
 public:
  PartialReplaceHandler(Exchange& exchange, std::string table, std::string id)
      : WriteHandler(exchange, Verb::kUpdate), id_(std::move(id)) {
    plan_.table = std::move(table);
  }

 private:
  Result<void> Plan(const Json& request) override {
    WINNOW_ASSIGN(plan_.statement, PlanPartialReplace(plan_.table, id_, request));
    return {};
  }

  const std::string id_;
};

}  // namespace

std::unique_ptr<Handler> NewWriteHandler(Exchange& exchange, Verb verb) {
  return std::make_unique<WriteHandler>(exchange, verb);
}

std::unique_ptr<Handler> NewPartialReplaceHandler(Exchange& exchange, std::string table,
                                                  std::string id) {
  return std::make_unique<PartialReplaceHandler>(exchange, std::move(table), std::move(id));
}

}  // namespace winnow::http
