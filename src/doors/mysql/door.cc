#include "doors/mysql/door.h"

#include <optional>
#include <unordered_map>

#include "base/guarded.h"
#include "base/text.h"
#include "doors/mysql/prepared.h"
#include "doors/mysql/replies.h"
#include "net/visitor.h"
#include "sql/result_reader.h"

namespace winnow::mysql {
namespace {

constexpr std::size_t kLoginBytesMax = std::size_t{128} << 10;

std::string QuoteName(std::string_view name) {
  std::string quoted = "`";
  for (const char letter : name) quoted.append(letter == '`' ? 2 : 1, letter);
  return quoted + "`";
}

}  // namespace

class MysqlDoor::Client final : public Conversation {
 public:
  Client(MysqlDoor& door, Peer& peer)
      : door_(door),
        peer_(peer),
        session_(door.engine_.NewSession(VisitorOf(peer, Protocol::kMysql))),
        login_(door.gate_, peer),
        reader_(door.memory_) {
    ++door_.clients_;
  }
  ~Client() override { --door_.clients_; }

  Step Advance(Turn& turn) override {
    turn_ = &turn;
    for (;;) {
      if (const Pause pause = Proceed()) return *pause;
      if (turn.full()) return Step::kYield;
    }
  }

  void Interrupt() override { session_->Cancel(); }
  [[nodiscard]] bool is_holding() const override { return session_->in_transaction() || stream_; }
  [[nodiscard]] bool is_receiving() const override { return reader_.is_counted(); }

  // An idle client reads it as the reply to its next command.
  std::string Farewell(const Error& why) override {
    std::string out;
    if (!stream_) sequence_ = 1;
    Replies(out, sequence_, login_.capabilities()).Error(kDisconnected, why.message);
    return out;
  }

 private:
  enum class Phase : std::uint8_t { kGreeting, kLogin, kCommands };

  Pause Proceed() {
    if (outcome_) return Report();
    if (stream_) return SendRows();
    if (phase_ == Phase::kGreeting) {
      login_.Greet(door_.options_.version, session_->id(), status(), replies());
      phase_ = Phase::kLogin;
      return Step::kRead;
    }
    return script_.empty() ? Receive() : RunScript();
  }

  Replies replies() { return {turn_->output, sequence_, login_.capabilities()}; }

  [[nodiscard]] bool HasMoreResults() const {
    return !script_.empty() || (stream_ && stream_->has_next_set());
  }
  [[nodiscard]] Status status() const {
    return {static_cast<std::uint16_t>((session_->in_transaction() ? kInTransaction : 0) |
                                       (session_->autocommit() ? kAutocommit : 0) |
                                       (HasMoreResults() ? kMoreResults : 0))};
  }
  [[nodiscard]] Status StatementStatus() const {
    return {status().flags, session_->warning_count()};
  }

  Pause Ok() {
    replies().Ok(status());
    return {};
  }

  // The rest of the command is dropped, and the connection goes on.
  Pause Refuse(ErrorNumber number, std::string_view message) {
    script_ = {};
    stream_.reset();
    replies().Error(number, message);
    return {};
  }
  Pause Refuse(const Error& error) { return Refuse(NumberOf(error), error.message); }

  Pause HangUp(ErrorNumber number, std::string_view message) {
    replies().Error(number, message);
    return Step::kClose;
  }
  Pause Malformed() { return HangUp(kMalformedPacket, "malformed packet: it ends early"); }

  Pause Receive() {
    using Found = MessageReader::Found;
    const bool logs_in = phase_ == Phase::kLogin;
    if (!logs_in) sequence_ = 0;
    const std::size_t bytes_max = logs_in ? kLoginBytesMax : door_.options_.request_bytes_max;
    switch (reader_.Next(turn_->input, sequence_, bytes_max)) {
      case Found::kNothing:
        return Step::kRead;
      case Found::kOutOfOrder:
        return HangUp(kPacketsOutOfOrder,
                      "packets out of order: this port speaks MySQL's protocol");
      case Found::kTooLarge:
        if (logs_in) return HangUp(kBadHandshake, "bad handshake: it is too long");
        return HangUp(kPacketTooLarge, "the request is over max_packet_size, which is " +
                                           Counted(bytes_max, "byte"));
      case Found::kNoRoom:
        return HangUp(kOutOfResources,
                      "the request does not fit what is left of the memory budget (memory_limit)");
      case Found::kMessage:
        break;
    }
    if (logs_in) return FinishLogin(login_.Continue(reader_.message(), replies()));
    return Dispatch(FieldReader(reader_.message()));
  }

  Pause FinishLogin(const Result<Login::Next>& next) {
    if (!next) {
      const bool is_denied = next.error().code == ErrorCode::kDenied;
      return HangUp(is_denied ? kAccessDenied : kBadHandshake, next.error().message);
    }
    phase_ = *next == Login::Next::kOk ? Phase::kCommands : Phase::kLogin;
    if (*next == Login::Next::kMessage) return {};
    if (*next == Login::Next::kTls) {
      reader_.Release(turn_->input);
      peer_.StartTls();
      return Step::kRead;
    }
    session_->LogIn(login_.identity());
    multi_statements_ = (login_.capabilities() & kMultiStatements) != 0;
    peer_.Admit();
    return login_.database().empty() ? Ok() : Use(login_.database());
  }

  Pause Use(std::string_view database) { return Query("USE " + QuoteName(database)); }

  Pause Dispatch(FieldReader fields) {
    const auto command = static_cast<Command>(fields.Byte());
    if (!fields.ok()) return Malformed();
    switch (command) {
      case Command::kQuery:
        return Query(fields.rest());
      case Command::kPrepare:
        return Prepare(fields.rest());
      case Command::kExecute:
      case Command::kSendLongData:
      case Command::kCloseStatement:
      case Command::kResetStatement:
      case Command::kFetch:
        return UsePrepared(command, fields);
      case Command::kQuit:
        return Step::kClose;
      case Command::kPing:
        return Ok();
      case Command::kInitDatabase:
        return Use(fields.rest());
      case Command::kFieldList:
        return ListFields(fields.TextToZero());
      case Command::kStatistics:
        return SendStatistics();
      case Command::kProcessKill: {
        const std::uint64_t id = fields.Number(4);
        return fields.ok() ? Query(fmt::format("KILL {}", id)) : Malformed();
      }
      case Command::kSetOption:
        return SetOption(fields);
      case Command::kResetConnection:
        Reset();
        return Ok();
      case Command::kChangeUser:
        Reset();
        return FinishLogin(login_.ChangeUser(fields, replies()));
    }
    return Refuse(kUnknownCommand, fmt::format("unknown command {}", static_cast<int>(command)));
  }

  // If `text` has several statements, it must lie in the input.
  Pause Query(std::string_view text) {
    script_ = text;
    script_at_ = 0;
    return RunScript();
  }

  Pause RunScript() {
    Result<ParsedStatement> parsed =
        Guarded([&] { return ParseStatement(script_, script_at_, &door_.memory_); });
    if (!parsed) return Refuse(parsed.error());
    script_at_ = parsed->end;
    if (script_at_ == script_.size()) script_ = {};
    if (!script_.empty() && !multi_statements_) {
      return Refuse(kBadStatement,
                    "the query has several statements, and the client has not enabled "
                    "multi-statements; none was run");
    }
    return Execute(std::move(parsed->statement), {}, RowFormat::kText);
  }

  Pause Execute(std::shared_ptr<const Statement> statement, std::vector<Value> parameters,
                RowFormat format) {
    ++door_.statements_;
    format_ = format;
    session_->Execute(std::move(statement), std::move(parameters), [this](Result<Outcome> outcome) {
      outcome_.emplace(std::move(outcome));
      peer_.Resume();
    });
    return Step::kWait;
  }

  Pause Report() {
    Result<Outcome> outcome = *std::exchange(outcome_, std::nullopt);
    if (!outcome) {
      Refuse(outcome.error());
    } else if (outcome->rows == nullptr) {
      replies().Ok(StatementStatus(), outcome->affected_rows, outcome->last_insert_id);
    } else {
      stream_.emplace(std::move(outcome->rows));
      return {};
    }
    return AfterStatement();
  }

  Pause AfterStatement() {
    const bool has_more = !script_.empty() || turn_->input.text().size() > reader_.framed_bytes();
    return has_more && turn_->over() ? Pause(Step::kYield) : Pause();
  }

  Pause SendRows() {
    ResultReader& stream = *stream_;
    const std::vector<ResultColumn>& columns = stream.columns();
    if (const Result<void> filled = stream.Fill(); !filled) return Refuse(filled.error());
    Replies out = replies();
    if (stream.TakeHeading()) out.Columns(columns, status());
    for (; stream.has_row(); stream.NextRow()) {
      if (turn_->full()) return Step::kYield;
      out.Row(format_, columns, stream.batch(), stream.row());
    }
    if (stream.has_more()) return turn_->over() ? Pause(Step::kYield) : Pause();
    if (stream.has_next_set()) {
      out.End(StatementStatus());
      const Result<void> moved = stream.NextSet();
      return moved ? Pause() : Refuse(moved.error());
    }
    stream_.reset();
    out.End(StatementStatus());
    return AfterStatement();
  }

  Pause Prepare(std::string_view text) {
    if (prepared_.size() >= kPreparedStatementsMax) {
      return Refuse(kTooManyStatements,
                    fmt::format("a connection may hold {} prepared statements; close some",
                                WithCommas(kPreparedStatementsMax)));
    }
    const Result<ParsedStatement> parsed =
        Guarded([&] { return ParseStatement(text, 0, &door_.memory_); });
    if (!parsed) return Refuse(parsed.error());
    if (parsed->end < text.size()) {
      return Refuse(kBadStatement, "only one statement can be prepared at a time");
    }
    auto prepared = std::make_unique<PreparedStatement>(parsed->statement, door_.memory_);
    const std::size_t parameters = prepared->parameter_count();
    if (parameters > kPlaceholdersMax) {
      return Refuse(kTooManyPlaceholders,
                    fmt::format("the statement has {} placeholders, and the protocol allows {}",
                                WithCommas(parameters), WithCommas(kPlaceholdersMax)));
    }
    if (const Result<void> held = prepared->Reserve(text.size()); !held)
      return Refuse(held.error());
    const Result<std::vector<ResultColumn>> columns = session_->Describe(*parsed->statement);
    if (!columns) return Refuse(columns.error());
    do {  // The numbers wrap around, and the two at the ends have other meanings.
      ++last_prepared_;
    } while (last_prepared_ == 0 || last_prepared_ == ~0U || prepared_.contains(last_prepared_));
    prepared_.emplace(last_prepared_, std::move(prepared));
    replies().Prepared(last_prepared_, parameters, *columns, status());
    return {};
  }

  Pause UsePrepared(Command command, FieldReader fields) {
    const auto id = static_cast<std::uint32_t>(fields.Number(4));
    const std::size_t parameter = command == Command::kSendLongData ? fields.Number(2) : 0;
    // Its flags may ask for a cursor. A client that is given none reads the rows at once.
    if (command == Command::kExecute) fields.Text(1 + 4);
    if (!fields.ok()) return Malformed();
    const auto found = prepared_.find(id);
    if (command == Command::kCloseStatement || command == Command::kSendLongData) {  // No reply.
      if (found == prepared_.end()) return {};
      if (command == Command::kCloseStatement) {
        prepared_.erase(found);
      } else {
        found->second->AddLongData(parameter, fields.rest(), door_.options_.request_bytes_max);
      }
      return {};
    }
    if (found == prepared_.end()) {
      return Refuse(kUnknownStatement, fmt::format("there is no prepared statement {}", id));
    }
    PreparedStatement& prepared = *found->second;
    if (command == Command::kFetch) return Refuse(kNoCursor, "the statement has no open cursor");
    if (command == Command::kResetStatement) {
      prepared.DropLongData();
      return Ok();
    }
    Result<std::vector<Value>> values = prepared.Bind(fields);
    if (!fields.ok()) return Malformed();
    if (!values) return Refuse(kBadParameter, values.error().message);
    return Execute(prepared.statement(), std::move(*values), RowFormat::kBinary);
  }

  Pause ListFields(std::string_view table) {
    const Result<ParsedStatement> parsed = ParseStatement("SELECT * FROM " + QuoteName(table));
    if (!parsed) return Refuse(parsed.error());
    const Result<std::vector<ResultColumn>> columns = session_->Describe(*parsed->statement);
    if (!columns) return Refuse(columns.error());
    replies().FieldList(table, *columns, status());
    return {};
  }

  Pause SendStatistics() {
    const auto uptime = (door_.clock_.Elapsed() - door_.opened_at_) / std::chrono::seconds(1);
    const std::string text = fmt::format("Uptime: {}  Threads: {}  Questions: {}", uptime,
                                         door_.clients_.load(), door_.statements_.load());
    replies().Message().Text(text).Finish();
    return {};
  }

  Pause SetOption(FieldReader fields) {
    const std::uint64_t option = fields.Number(2);
    if (!fields.ok()) return Malformed();
    if (option > 1) return Refuse(kBadParameter, fmt::format("unknown option {}", option));
    multi_statements_ = option == 0;
    replies().End(status());
    return {};
  }

  void Reset() {
    prepared_.clear();
    session_->Reset();
  }

  MysqlDoor& door_;
  Peer& peer_;
  const std::unique_ptr<Session> session_;  // Before any result, which must end first.
  Turn* turn_ = nullptr;                    // During Advance().

  Phase phase_ = Phase::kGreeting;
  Login login_;
  MessageReader reader_;
  std::uint8_t sequence_ = 0;
  bool multi_statements_ = false;
  std::unordered_map<std::uint32_t, std::unique_ptr<PreparedStatement>> prepared_;
  std::uint32_t last_prepared_ = 0;

  // The command that is running.
  std::string_view script_;  // A query's text, while it has statements left.
  std::size_t script_at_ = 0;
  RowFormat format_ = RowFormat::kText;
  std::optional<Result<Outcome>> outcome_;
  std::optional<ResultReader> stream_;
};

std::unique_ptr<Conversation> MysqlDoor::Open(Peer& peer) {
  return std::make_unique<Client>(*this, peer);
}

std::string MysqlDoor::Refusal(std::string_view reason) const {
  std::string out;
  std::uint8_t sequence = 0;
  Replies(out, sequence, 0).Error(kTooManyConnections, reason);
  return out;
}

}  // namespace winnow::mysql
