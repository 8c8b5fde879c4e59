#pragma once

#include <levee/admin.hpp>
#include <levee/cache.hpp>
#include <levee/clock.hpp>
#include <levee/codec.hpp>
#include <levee/error.hpp>
#include <levee/local_cache.hpp>
#include <levee/node.hpp>
#include <levee/options.hpp>
#include <levee/result.hpp>
#include <levee/writing.hpp>
