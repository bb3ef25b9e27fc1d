#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "access/verifier.h"
#include "base/result.h"

namespace winnow {

// The server's side of SCRAM-SHA-256 (RFC 5802 and 7677). An error is a message that breaks the
// protocol.
class ScramExchange {
 public:
  static constexpr std::string_view kPlain = "SCRAM-SHA-256";
  static constexpr std::string_view kBound = "SCRAM-SHA-256-PLUS";

  // `binding` is the connection's tls-server-end-point. If it is empty, only kPlain is offered.
  // `nonce` is printable, and has no comma.
  ScramExchange(Verifier verifier, std::string binding, std::string nonce)
      : verifier_(std::move(verifier)), binding_(std::move(binding)), nonce_(std::move(nonce)) {}

  // Each takes the client's message and gives the server's. The user's name in the first is
  // ignored, and the second gives nothing if the password is wrong.
  Result<std::string> Challenge(std::string_view mechanism, std::string_view message);
  Result<std::optional<std::string>> Conclude(std::string_view message) const;

  [[nodiscard]] bool has_challenged() const { return !transcript_.empty(); }

 private:
  const Verifier verifier_;
  const std::string binding_;
  std::string nonce_;
  std::string channel_;  // What the client must repeat.
  std::string transcript_;
};

}  // namespace winnow
