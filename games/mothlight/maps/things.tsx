<?xml version="1.0" encoding="UTF-8"?>
<tileset version="1.10" name="things" tilewidth="96" tileheight="72" tilecount="32" columns="0" objectalignment="bottom">
 <tile id="0"><image source="things/cocoon.png" width="18" height="40"/></tile>
 <tile id="1"><image source="things/oak.png" width="40" height="48"/><objectgroup><object id="1" x="13" y="38" width="14" height="8"/></objectgroup></tile>
 <tile id="2"><image source="things/plum.png" width="40" height="48"/><objectgroup><object id="1" x="13" y="38" width="14" height="8"/></objectgroup></tile>
 <tile id="3"><image source="things/maple.png" width="40" height="48"/><objectgroup><object id="1" x="13" y="38" width="14" height="8"/></objectgroup></tile>
 <tile id="4"><image source="things/pine.png" width="32" height="48"/><objectgroup><object id="1" x="10" y="38" width="12" height="8"/></objectgroup></tile>
 <tile id="5"><image source="things/shop.png" width="80" height="72"/><objectgroup><object id="1" x="4" y="30" width="72" height="38"/></objectgroup></tile>
 <tile id="6"><image source="things/cottage.png" width="80" height="72"/><objectgroup><object id="1" x="4" y="30" width="72" height="40"/></objectgroup></tile>
 <tile id="7"><image source="things/tower.png" width="48" height="64"/><objectgroup><object id="1" x="4" y="44" width="40" height="18"/></objectgroup></tile>
 <tile id="8"><image source="things/arch.png" width="96" height="64"/><objectgroup><object id="1" x="0" y="24" width="33" height="40"/><object id="2" x="63" y="24" width="33" height="40"/><object id="3" x="33" y="24" width="30" height="16"/></objectgroup></tile>
 <tile id="9"><image source="things/pillar.png" width="16" height="40"/><objectgroup><object id="1" x="1" y="30" width="14" height="9"/></objectgroup></tile>
 <tile id="10"><image source="things/shelf.png" width="48" height="36"/><objectgroup><object id="1" x="0" y="20" width="48" height="16"/></objectgroup></tile>
 <tile id="11"><image source="things/counter.png" width="64" height="20"/><objectgroup><object id="1" x="0" y="4" width="64" height="15"/></objectgroup></tile>
 <tile id="12"><image source="things/barrel.png" width="16" height="20"/><objectgroup><object id="1" x="1" y="10" width="14" height="9"/></objectgroup></tile>
 <tile id="13"><image source="things/rock.png" width="20" height="16"/><objectgroup><object id="1" x="2" y="6" width="16" height="8"/></objectgroup></tile>
 <tile id="14"><image source="things/fence.png" width="16" height="16"/><objectgroup><object id="1" x="0" y="10" width="16" height="4"/></objectgroup></tile>
 <tile id="15"><image source="things/reeds.png" width="10" height="10"/></tile>
 <tile id="16" type="glowcap"><image source="things/glowcap.png" width="12" height="8"/></tile>
 <tile id="17" type="lamp"><image source="things/lamp.png" width="10" height="22"/><objectgroup><object id="1" x="2" y="17" width="6" height="4"/></objectgroup></tile>
 <tile id="18" type="sign"><properties><property name="drawn" type="bool" value="true"/></properties><image source="things/sign.png" width="16" height="12"/><objectgroup><object id="1" x="4" y="7" width="8" height="4"/></objectgroup></tile>
 <tile id="19" type="bush"><image source="things/bush.png" width="18" height="16"/><objectgroup><object id="1" x="2" y="5" width="14" height="10"/></objectgroup></tile>
 <tile id="20" type="pot"><image source="things/pot.png" width="14" height="16"/><objectgroup><object id="1" x="1" y="6" width="12" height="9"/></objectgroup></tile>
 <tile id="21" type="brazier"><image source="things/brazier.png" width="16" height="12"/><objectgroup><object id="1" x="2" y="4" width="12" height="7"/></objectgroup></tile>
 <tile id="22" type="gate"><properties><property name="drawn" type="bool" value="true"/></properties><image source="things/gate.png" width="32" height="32"/><objectgroup><object id="1" x="0" y="24" width="32" height="8"/></objectgroup></tile>
 <tile id="23" type="chest"><image source="things/chest.png" width="20" height="22"/></tile>
 <tile id="24" type="hero"><image source="things/hero.png" width="24" height="20"/></tile>
 <tile id="25" type="slime"><image source="things/slime.png" width="24" height="20"/></tile>
 <tile id="26" type="shroom"><image source="things/shroom.png" width="24" height="20"/></tile>
 <tile id="27" type="moth"><image source="things/moth.png" width="24" height="20"/></tile>
 <tile id="28" type="beetle"><image source="things/beetle.png" width="24" height="20"/></tile>
 <tile id="29" type="orla"><image source="things/orla.png" width="24" height="20"/></tile>
 <tile id="30" type="bufo"><image source="things/bufo.png" width="24" height="20"/></tile>
 <tile id="31" type="pip"><image source="things/pip.png" width="24" height="20"/></tile>
</tileset>
