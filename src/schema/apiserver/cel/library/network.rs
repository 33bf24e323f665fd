//! IP addresses and CIDR ranges.

use std::net::IpAddr;

pub fn address(text: &str) -> Option<IpAddr> {
    text.parse()
        .ok()
        .filter(|address: &IpAddr| address.to_canonical() == *address)
}

pub fn is_cidr(text: &str) -> bool {
    text.split_once('/').is_some_and(|(network, bits)| {
        let most = address(network).map(|address| if address.is_ipv4() { 32 } else { 128 });
        bits.parse::<u8>()
            .is_ok_and(|count| Some(count) <= most && count.to_string() == bits)
    })
}
