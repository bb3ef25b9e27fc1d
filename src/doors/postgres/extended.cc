#include "doors/postgres/extended.h"

#include <optional>
#include <vector>

#include "sql/postgres/types/codec.h"
#include "sql/postgres/types/errors.h"

namespace winnow::postgres {
namespace {

// The format codes of some values: none if all are text, one for all, or one for each.
class Formats {
 public:
  explicit Formats(FieldReader& fields) : codes_(fields.Take(std::size_t{2} * fields.Count())) {}

  [[nodiscard]] std::size_t size() const { return codes_.size() / 2; }
  [[nodiscard]] bool Covers(std::size_t count) const { return size() <= 1 || size() == count; }
  [[nodiscard]] Result<bool> IsBinary(std::size_t i) const {
    const std::uint16_t code = FieldReader(codes_.substr(size() > 1 ? 2 * i : 0)).Count();
    if (code > 1) return pg::Raise("22023", "unsupported format code: {}", code);
    return code == 1;
  }

 private:
  std::string_view codes_;
};

using Argument = std::optional<std::string_view>;

std::vector<Argument> ReadArguments(FieldReader& fields) {
  std::vector<Argument> arguments;
  for (std::size_t left = fields.Count(); left > 0 && fields.ok(); --left) {
    const std::int32_t length = fields.Int32();
    arguments.push_back(length == -1 ? Argument() : fields.Take(length));
  }
  return arguments;
}

Result<Value> Decode(pg::SqlType type, std::string_view bytes, bool is_binary,
                     const pg::Environment& environment) {
  if (is_binary) return pg::FromBinary(type, bytes, environment);
  WINNOW_TRY(pg::CheckText(bytes));
  return pg::FromText(type, bytes, environment);
}

Result<std::vector<bool>> ResultFormats(const Formats& formats,
                                        const pg::Description& description) {
  if (!description.columns) return std::vector<bool>();
  std::vector<bool> binary(description.columns->size());
  if (!formats.Covers(binary.size())) {
    return pg::Raise("08P01", "bind message has {} result formats but query has {} columns",
                     formats.size(), binary.size());
  }
  for (std::size_t i = 0; i < binary.size(); ++i) {
    WINNOW_ASSIGN(binary[i], formats.IsBinary(i));
  }
  return binary;
}

}  // namespace

Result<void> AnswerParse(FieldReader fields, pg::Session& session, Replies replies,
                         std::string_view& source) {
  const std::string_view name = fields.String();
  source = fields.String();
  std::vector<pg::Oid> types;
  for (std::size_t left = fields.Count(); left > 0 && fields.ok(); --left) {
    types.push_back(static_cast<pg::Oid>(fields.Int32()));
  }
  WINNOW_TRY(fields.Finish());
  if (name.empty()) session.CloseStatement(name);  // Even if the new one fails.
  WINNOW_ASSIGN(const auto statements, pg::ParseScript(source, session.memory(), session.limits()));
  if (statements.size() > 1) {
    return pg::Raise("42601", "cannot insert multiple commands into a prepared statement");
  }
  WINNOW_TRY(session.Prepare(name, statements.empty() ? nullptr : statements[0], types));
  replies.Send(Signal::kParseComplete);
  return {};
}

Result<void> AnswerBind(FieldReader fields, pg::Session& session, Replies replies) {
  const std::string_view portal = fields.String();
  const std::string_view name = fields.String();
  const Formats formats(fields);
  const std::vector<Argument> arguments = ReadArguments(fields);
  const Formats result_formats(fields);
  WINNOW_TRY(fields.Finish());
  WINNOW_ASSIGN(std::shared_ptr<const pg::Prepared> statement, session.FindStatement(name));
  const pg::Description& description = pg::DescriptionOf(*statement);
  if (!formats.Covers(arguments.size())) {
    return pg::Raise("08P01", "bind message has {} parameter formats but {} parameters",
                     formats.size(), arguments.size());
  }
  if (arguments.size() != description.parameters.size()) {
    return pg::Raise(
        "08P01", "bind message supplies {} parameters, but prepared statement \"{}\" requires {}",
        arguments.size(), name, description.parameters.size());
  }
  std::vector<Value> values(arguments.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    WINNOW_ASSIGN(const bool is_binary, formats.IsBinary(i));
    const Argument argument = arguments[i];
    if (!argument) continue;
    Result<Value> value =
        Decode(description.parameters[i], *argument, is_binary, session.environment());
    if (!value) {
      const std::string owner =
          portal.empty() ? "unnamed portal" : fmt::format("portal \"{}\"", portal);
      return pg::InContext(fmt::format("{} parameter ${}", owner, i + 1), std::move(value.error()));
    }
    values[i] = std::move(*value);
  }
  WINNOW_ASSIGN(std::vector<bool> binary, ResultFormats(result_formats, description));
  WINNOW_TRY(session.Bind(portal, std::move(statement), std::move(values), std::move(binary)));
  replies.Send(Signal::kBindComplete);
  return {};
}

Result<void> AnswerDescribe(FieldReader fields, pg::Session& session, Replies replies) {
  const char kind = fields.Byte();
  const std::string_view name = fields.String();
  WINNOW_TRY(fields.Finish());
  if (kind == 'S') {
    WINNOW_ASSIGN(const std::shared_ptr<const pg::Prepared> statement, session.FindStatement(name));
    replies.Parameters(pg::DescriptionOf(*statement).parameters);
    replies.Columns(pg::DescriptionOf(*statement), {});
  } else if (kind == 'P') {
    WINNOW_ASSIGN(const std::shared_ptr<pg::Portal> portal, session.FindPortal(name));
    replies.Columns(portal->description(), portal->binary());
  } else {
    return pg::Raise("08P01", "invalid DESCRIBE message subtype {}", static_cast<int>(kind));
  }
  return {};
}

Result<void> AnswerClose(FieldReader fields, pg::Session& session, Replies replies) {
  const char kind = fields.Byte();
  const std::string_view name = fields.String();
  WINNOW_TRY(fields.Finish());
  if (kind == 'S') {
    session.CloseStatement(name);
  } else if (kind == 'P') {
    session.ClosePortal(name);
  } else {
    return pg::Raise("08P01", "invalid CLOSE message subtype {}", static_cast<int>(kind));
  }
  replies.Send(Signal::kCloseComplete);
  return {};
}

}  // namespace winnow::postgres
