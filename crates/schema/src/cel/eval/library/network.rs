//! IP addresses and CIDR ranges.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use crate::cel::eval::stop::Stop;
use crate::cel::eval::value::CelValue::{Bool, Cidr, Int, Ip, Text};
use crate::cel::eval::value::{CelValue, Evaluated};

pub fn parse<'a>(name: &str, text: &str) -> Evaluated<'a> {
    Ok(match name {
        "isIP" => Bool(address(text).is_ok()),
        "isCIDR" => Bool(range(text).is_ok()),
        "ip" => Ip(address(text)?),
        "ip.isCanonical" => Bool(address(text)?.to_string() == text),
        _ => {
            let (address, bits) = range(text)?;
            Cidr(address, bits)
        }
    })
}

pub fn on_address<'a>(name: &str, address: IpAddr) -> Evaluated<'a> {
    let is_link_local = match address {
        IpAddr::V4(address) => address.is_link_local(),
        IpAddr::V6(address) => address.is_unicast_link_local(),
    };
    Ok(match name {
        "family" => Int(if address.is_ipv4() { 4 } else { 6 }),
        "isUnspecified" => Bool(address.is_unspecified()),
        "isLoopback" => Bool(address.is_loopback()),
        "isLinkLocalUnicast" => Bool(is_link_local),
        "isLinkLocalMulticast" => Bool(match address {
            IpAddr::V4(address) => address.octets().starts_with(&[224, 0, 0]),
            IpAddr::V6(address) => address.segments()[0] & 0xff0f == 0xff02,
        }),
        "isGlobalUnicast" => {
            let is_special =
                address.is_unspecified() || address.is_loopback() || address == Ipv4Addr::BROADCAST;
            Bool(!is_special && !address.is_multicast() && !is_link_local)
        }
        _ => return Err(Stop::Unknown),
    })
}

pub fn on_range<'a>(name: &str, network: IpAddr, bits: u8, rest: &[CelValue<'a>]) -> Evaluated<'a> {
    let contains = |other: IpAddr| masked(other, bits) == masked(network, bits);
    Ok(match (name, rest) {
        ("ip", []) => Ip(network),
        ("prefixLength", []) => Int(bits.into()),
        ("masked", []) => Cidr(masked(network, bits), bits),
        ("containsIP", [Ip(other)]) => Bool(contains(*other)),
        ("containsIP", [Text(other)]) => Bool(contains(address(other)?)),
        ("containsCIDR", [Cidr(other, other_bits)]) => {
            Bool(contains(*other) && bits <= *other_bits)
        }
        ("containsCIDR", [Text(other)]) => on_range(name, network, bits, &[parse("cidr", other)?])?,
        _ => return Err(Stop::Unknown),
    })
}

/// The server refuses an IPv4 address that is mapped into IPv6.
fn address(text: &str) -> Result<IpAddr, Stop> {
    match text.parse::<IpAddr>() {
        Ok(address) if address.to_canonical() == address => Ok(address),
        _ => Err(Stop::Error),
    }
}

fn range(text: &str) -> Result<(IpAddr, u8), Stop> {
    let (network, length) = text.split_once('/').ok_or(Stop::Error)?;
    let network = address(network)?;
    let longest = if network.is_ipv4() { 32 } else { 128 };
    match length.parse::<u8>() {
        Ok(bits) if bits <= longest && bits.to_string() == length => Ok((network, bits)),
        _ => Err(Stop::Error),
    }
}

fn masked(address: IpAddr, bits: u8) -> IpAddr {
    match address {
        IpAddr::V4(address) => {
            let host = u32::MAX.checked_shr(bits.into()).unwrap_or(0);
            Ipv4Addr::from_bits(address.to_bits() & !host).into()
        }
        IpAddr::V6(address) => {
            let host = u128::MAX.checked_shr(bits.into()).unwrap_or(0);
            Ipv6Addr::from_bits(address.to_bits() & !host).into()
        }
    }
}
