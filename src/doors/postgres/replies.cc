#include "doors/postgres/replies.h"

#include <algorithm>

#include "base/utf8.h"
#include "doors/postgres/wire.h"
#include "sql/postgres/types/errors.h"

namespace winnow::postgres {

void Replies::Send(Signal signal) { MessageWriter(out_, static_cast<char>(signal)).Finish(); }

void Replies::OfferOlderProtocol(std::span<const std::string> refused_extensions) {
  MessageWriter message(out_, 'v');
  message.Int16(3).Int16(0).Int32(std::ssize(refused_extensions));
  for (const std::string& name : refused_extensions) message.String(name);
  message.Finish();
}

void Replies::Authenticated() { MessageWriter(out_, 'R').Int32(0).Finish(); }

void Replies::CancelKey(std::uint32_t session, std::uint32_t secret) {
  MessageWriter(out_, 'K').Int32(session).Int32(secret).Finish();
}

void Replies::Setting(std::string_view name, std::string_view value) {
  MessageWriter(out_, 'S').String(name).String(value).Finish();
}

void Replies::Ready(pg::TransactionStatus status) {
  MessageWriter(out_, 'Z').Byte(static_cast<char>(status)).Finish();
}

void Replies::Parameters(std::span<const pg::SqlType> types) {
  MessageWriter message(out_, 't');
  message.Int16(std::ssize(types));
  for (const pg::SqlType type : types) message.Int32(pg::OidOf(type));
  message.Finish();
}

void Replies::Columns(const pg::Description& description, const std::vector<bool>& binary) {
  if (!description.columns) {
    Send(Signal::kNoData);
    return;
  }
  MessageWriter message(out_, 'T');
  message.Int16(std::ssize(*description.columns));
  for (std::size_t i = 0; i < description.columns->size(); ++i) {
    const pg::OutputColumn& column = (*description.columns)[i];
    message.String(column.name).Int32(column.table).Int16(column.number);
    message.Int32(pg::OidOf(column.type));
    message.Int16(column.type.is_array ? -1 : pg::InfoOf(column.type.id).length);
    message.Int32(column.type.modifier).Int16(i < binary.size() && binary[i] ? 1 : 0);
  }
  message.Finish();
}

void Replies::BeginCopy(const pg::Copy& copy) {
  const char format = copy.format.kind == pg::CopyFormat::Kind::kBinary ? 1 : 0;
  MessageWriter message(out_, copy.is_in ? 'G' : 'H');
  message.Byte(format).Int16(std::ssize(copy.columns));
  for (std::size_t i = 0; i < copy.columns.size(); ++i) message.Int16(format);
  message.Finish();
}

void Replies::Complete(std::string_view tag) { MessageWriter(out_, 'C').String(tag).Finish(); }

void Replies::Report(std::string_view severity, const Error& what, std::string_view source) {
  const Diagnosis diagnosis = pg::DiagnosisOf(what);
  MessageWriter message(out_, severity == "ERROR" || severity == "FATAL" ? 'E' : 'N');
  const auto field = [&message](char code, std::string_view text) {
    if (!text.empty()) message.Byte(code).String(text);
  };
  field('S', severity);
  field('V', severity);
  field('C', diagnosis.state);
  field('M', what.message);
  field('D', diagnosis.detail);
  field('H', diagnosis.hint);
  if (diagnosis.position > 0 && !source.empty() && diagnosis.position <= source.size() + 1) {
    const std::string_view before = source.substr(0, diagnosis.position - 1);
    field('P', std::to_string(CountCharacters(before) + 1));
  }
  field('W', diagnosis.context);
  field('s', diagnosis.schema);
  field('t', diagnosis.table);
  field('c', diagnosis.column);
  field('n', diagnosis.constraint);
  field('R', diagnosis.routine);
  message.Byte('\0').Finish();
}

}  // namespace winnow::postgres
