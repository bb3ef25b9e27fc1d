#include "sql/postgres/session.h"

#include "base/guarded.h"
#include "sql/engine_state.h"
#include "sql/postgres/runner.h"
#include "sql/postgres/state/known_settings.h"
#include "sql/postgres/types/errors.h"
#include "store/store.h"

namespace winnow::pg {
namespace {

class ClientSession final : public Session {
 public:
  ClientSession(SqlEngine::State& engine, Options& options)
      : engine_(engine),
        handle_(engine.sessions.Add(std::move(options.visitor))),
        state_(engine.for_postgres(),
               {*handle_, std::move(options.user), std::move(options.database)}),
        runner_(state_, objects_, block_, *handle_, std::move(options.wake)) {}

  ~ClientSession() override { engine_.sessions.Remove(*handle_); }

  Result<void> Configure(const Options& options) {
    for (const auto& [name, value] : options.settings) WINNOW_TRY(state_.Set(name, value, false));
    state_.KeepAsInitial();
    block_.End(true);
    return {};
  }

  [[nodiscard]] std::uint32_t id() const override { return handle_->id(); }
  [[nodiscard]] TransactionStatus status() const override { return block_.status(); }
  [[nodiscard]] const Environment& environment() const override { return state_; }
  [[nodiscard]] const MemoryBudget& memory() const override {
    return engine_.store.runtime().memory;
  }
  [[nodiscard]] const Limits& limits() const override { return engine_.store.options().limits; }
  std::vector<Notice> TakeNotices() override { return state_.TakeNotices(); }

  std::vector<std::pair<std::string, std::string>> TakeChangedSettings() override {
    std::vector<std::pair<std::string, std::string>> changed;
    if (reported_ == state_.settings()) return changed;
    for (const KnownSetting& known : KnownSettings()) {
      if (!known.is_reported) continue;
      if (!reported_ || *state_.settings()->Get(known.name) != *reported_->Get(known.name)) {
        changed.emplace_back(known.name, *state_.Setting(known.name));
      }
    }
    if (!reported_) changed.emplace_back("session_authorization", state_.user());
    reported_ = state_.settings();
    return changed;
  }

  Result<void> Prepare(std::string_view name, std::shared_ptr<const Parsed> statement,
                       std::span<const Oid> parameter_types) override {
    return Guarded([&]() -> Result<void> {
      if (name.empty()) objects_.CloseStatement(name);
      WINNOW_TRY(BeginRequest(statement.get()));
      std::vector<SqlType> types;
      for (const Oid oid : parameter_types) {
        const std::optional<SqlType> type = oid == 0 ? SqlType{} : TypeOfOid(oid);
        if (!type) return Unsupported(fmt::format("the type with OID {}", oid));
        types.push_back(*type);
      }
      WINNOW_ASSIGN(auto prepared, objects_.Prepare(std::move(statement), std::move(types)));
      return objects_.Keep(name, std::move(prepared));
    });
  }

  Result<std::shared_ptr<const Prepared>> FindStatement(std::string_view name) override {
    state_.BeginStatement();  // Its parameters may say 'now'.
    return objects_.FindStatement(name);
  }
  void CloseStatement(std::string_view name) override { objects_.CloseStatement(name); }

  Result<std::shared_ptr<Portal>> Bind(std::string_view portal,
                                       std::shared_ptr<const Prepared> statement,
                                       std::vector<Value> parameters,
                                       std::vector<bool> binary) override {
    return Guarded([&]() -> Result<std::shared_ptr<Portal>> {
      WINNOW_TRY(BeginRequest(statement->parsed.get()));
      block_.set_is_script(false);
      WINNOW_ASSIGN(std::shared_ptr<OpenPortal> opened,
                    objects_.Open(portal, std::move(statement), std::move(parameters)));
      binary.resize(opened->formats.size());
      opened->formats = std::move(binary);
      return opened;
    });
  }

  Result<std::shared_ptr<Portal>> FindPortal(std::string_view name) override {
    WINNOW_ASSIGN(std::shared_ptr<Portal> portal, objects_.FindPortal(name, "portal"));
    return portal;
  }
  void ClosePortal(std::string_view name) override { objects_.ClosePortal(name); }

  Result<std::shared_ptr<Portal>> BindSimple(std::shared_ptr<const Parsed> statement,
                                             bool is_alone) override {
    return Guarded([&]() -> Result<std::shared_ptr<Portal>> {
      WINNOW_TRY(BeginRequest(statement.get()));
      block_.set_is_script(!is_alone);
      WINNOW_ASSIGN(auto prepared, objects_.Prepare(std::move(statement), {}));
      if (!prepared->description.parameters.empty()) {
        return Raise("42P02", "there is no parameter ${}", prepared->description.parameters.size());
      }
      WINNOW_ASSIGN(std::shared_ptr<OpenPortal> opened, objects_.Open("", std::move(prepared), {}));
      if (const auto* fetch = opened->prepared->As<FetchCursor>()) {
        WINNOW_ASSIGN(const auto cursor, objects_.FindPortal(fetch->name, "cursor"));
        opened->formats.assign(opened->formats.size(), cursor->is_binary_cursor);
      }
      return opened;
    });
  }

  Result<void> Execute(std::shared_ptr<Portal> portal, std::uint64_t rows_max) override {
    auto opened = std::static_pointer_cast<OpenPortal>(std::move(portal));
    WINNOW_TRY(block_.Allow(opened->prepared->parsed.get()));
    engine_.statements.fetch_add(1, std::memory_order_relaxed);
    runner_.Execute(std::move(opened), rows_max);
    return {};
  }

  void Sync() override { runner_.Sync(); }
  Result<Progress> Advance() override { return runner_.Advance(); }
  void Supply(std::vector<Row> rows, std::vector<std::uint64_t> lines, bool is_last) override {
    runner_.Supply(std::move(rows), std::move(lines), is_last);
  }

  void Abort() override {
    runner_.Abandon();
    block_.Abort();
  }

  void Cancel() override { handle_->Cancel(); }

 private:
  Result<void> BeginRequest(const Parsed* statement) {
    handle_->ForgetStop();
    state_.BeginStatement();
    return block_.Allow(statement);
  }

  SqlEngine::State& engine_;
  const std::shared_ptr<SessionHandle> handle_;
  SessionState state_;
  NamedObjects objects_{state_};
  TransactionBlock block_{state_, objects_};
  Runner runner_;
  SettingValues::Shared reported_;
};

}  // namespace

Result<std::unique_ptr<Session>> Session::Open(SqlEngine& engine, Options options) {
  return Guarded([&]() -> Result<std::unique_ptr<Session>> {
    auto session = std::make_unique<ClientSession>(engine.state(), options);
    WINNOW_TRY(session->Configure(options));
    return session;
  });
}

}  // namespace winnow::pg
