mod posting;
mod receiving;
mod stand_in;
