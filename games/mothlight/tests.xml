<library/>
