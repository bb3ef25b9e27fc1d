// The server's messages, other than rows.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "sql/postgres/session.h"

namespace winnow::postgres {

// Those with no fields.
enum class Signal : char {
  kParseComplete = '1',
  kBindComplete = '2',
  kCloseComplete = '3',
  kCopyDone = 'c',
  kEmptyQuery = 'I',
  kNoData = 'n',
  kPortalSuspended = 's',
};

class Replies {
 public:
  explicit Replies(std::string& out) : out_(out) {}

  void Send(Signal signal);
  void OfferOlderProtocol(std::span<const std::string> refused_extensions);
  void Authenticated();
  void CancelKey(std::uint32_t session, std::uint32_t secret);
  void Setting(std::string_view name, std::string_view value);
  void Ready(pg::TransactionStatus status);

  void Parameters(std::span<const pg::SqlType> types);
  // Columns past the end of `binary` are text.
  void Columns(const pg::Description& description, const std::vector<bool>& binary);
  void BeginCopy(const pg::Copy& copy);
  void Complete(std::string_view tag);

  // An error or a notice, by `severity`. Its position is left out unless it lies in `source`.
  void Report(std::string_view severity, const Error& what, std::string_view source = {});

 private:
  std::string& out_;
};

}  // namespace winnow::postgres
