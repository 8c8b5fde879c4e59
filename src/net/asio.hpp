#pragma once

// Calls report through their error code alone, and do not also return it.
#define BOOST_ASIO_NO_DEPRECATED

// Asio takes seconds to compile, so few files include this, and it names only what they use.

#include <utility>

#include <boost/asio/basic_socket_acceptor.hpp>
#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/generic/stream_protocol.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/local/stream_protocol.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>

namespace levee::net {

namespace asio = boost::asio;
using IoError = boost::system::error_code;

// Naming the executor spares each operation the type-erased one.
using IoExecutor = asio::io_context::executor_type;
/// TCP or Unix.
using Socket = asio::basic_stream_socket<asio::generic::stream_protocol, IoExecutor>;
using Acceptor = asio::basic_socket_acceptor<asio::generic::stream_protocol, IoExecutor>;

}  // namespace levee::net
