<?xml version="1.0" encoding="UTF-8"?>
<tileset version="1.10" name="land" tilewidth="16" tileheight="16" tilecount="160" columns="16">
 <image source="land.png" width="256" height="160"/>
 <tile id="33"><objectgroup><object id="1" x="0" y="0" width="8" height="8"/></objectgroup></tile>
 <tile id="34"><objectgroup><object id="1" x="8" y="0" width="8" height="8"/></objectgroup></tile>
 <tile id="35"><objectgroup><object id="1" x="0" y="0" width="16" height="8"/></objectgroup></tile>
 <tile id="36"><objectgroup><object id="1" x="0" y="8" width="8" height="8"/></objectgroup></tile>
 <tile id="37"><objectgroup><object id="1" x="0" y="0" width="8" height="16"/></objectgroup></tile>
 <tile id="38"><objectgroup><object id="1" x="8" y="0" width="8" height="8"/><object id="2" x="0" y="8" width="8" height="8"/></objectgroup></tile>
 <tile id="39"><objectgroup><object id="1" x="0" y="0" width="16" height="8"/><object id="2" x="0" y="8" width="8" height="8"/></objectgroup></tile>
 <tile id="40"><objectgroup><object id="1" x="8" y="8" width="8" height="8"/></objectgroup></tile>
 <tile id="41"><objectgroup><object id="1" x="0" y="0" width="8" height="8"/><object id="2" x="8" y="8" width="8" height="8"/></objectgroup></tile>
 <tile id="42"><objectgroup><object id="1" x="8" y="0" width="8" height="16"/></objectgroup></tile>
 <tile id="43"><objectgroup><object id="1" x="0" y="0" width="16" height="8"/><object id="2" x="8" y="8" width="8" height="8"/></objectgroup></tile>
 <tile id="44"><objectgroup><object id="1" x="0" y="8" width="16" height="8"/></objectgroup></tile>
 <tile id="45"><objectgroup><object id="1" x="0" y="0" width="8" height="8"/><object id="2" x="0" y="8" width="16" height="8"/></objectgroup></tile>
 <tile id="46"><objectgroup><object id="1" x="8" y="0" width="8" height="8"/><object id="2" x="0" y="8" width="16" height="8"/></objectgroup></tile>
 <tile id="47"><objectgroup><object id="1" x="0" y="0" width="16" height="16"/></objectgroup></tile>
 <tile id="48"><objectgroup><object id="1" x="0" y="0" width="16" height="16"/></objectgroup><animation><frame tileid="48" duration="350"/><frame tileid="64" duration="350"/><frame tileid="80" duration="350"/></animation></tile>
 <tile id="49"><objectgroup><object id="1" x="0" y="0" width="8" height="8"/></objectgroup><animation><frame tileid="49" duration="350"/><frame tileid="65" duration="350"/><frame tileid="81" duration="350"/></animation></tile>
 <tile id="50"><objectgroup><object id="1" x="8" y="0" width="8" height="8"/></objectgroup><animation><frame tileid="50" duration="350"/><frame tileid="66" duration="350"/><frame tileid="82" duration="350"/></animation></tile>
 <tile id="51"><objectgroup><object id="1" x="0" y="0" width="16" height="8"/></objectgroup><animation><frame tileid="51" duration="350"/><frame tileid="67" duration="350"/><frame tileid="83" duration="350"/></animation></tile>
 <tile id="52"><objectgroup><object id="1" x="0" y="8" width="8" height="8"/></objectgroup><animation><frame tileid="52" duration="350"/><frame tileid="68" duration="350"/><frame tileid="84" duration="350"/></animation></tile>
 <tile id="53"><objectgroup><object id="1" x="0" y="0" width="8" height="16"/></objectgroup><animation><frame tileid="53" duration="350"/><frame tileid="69" duration="350"/><frame tileid="85" duration="350"/></animation></tile>
 <tile id="54"><objectgroup><object id="1" x="8" y="0" width="8" height="8"/><object id="2" x="0" y="8" width="8" height="8"/></objectgroup><animation><frame tileid="54" duration="350"/><frame tileid="70" duration="350"/><frame tileid="86" duration="350"/></animation></tile>
 <tile id="55"><objectgroup><object id="1" x="0" y="0" width="16" height="8"/><object id="2" x="0" y="8" width="8" height="8"/></objectgroup><animation><frame tileid="55" duration="350"/><frame tileid="71" duration="350"/><frame tileid="87" duration="350"/></animation></tile>
 <tile id="56"><objectgroup><object id="1" x="8" y="8" width="8" height="8"/></objectgroup><animation><frame tileid="56" duration="350"/><frame tileid="72" duration="350"/><frame tileid="88" duration="350"/></animation></tile>
 <tile id="57"><objectgroup><object id="1" x="0" y="0" width="8" height="8"/><object id="2" x="8" y="8" width="8" height="8"/></objectgroup><animation><frame tileid="57" duration="350"/><frame tileid="73" duration="350"/><frame tileid="89" duration="350"/></animation></tile>
 <tile id="58"><objectgroup><object id="1" x="8" y="0" width="8" height="16"/></objectgroup><animation><frame tileid="58" duration="350"/><frame tileid="74" duration="350"/><frame tileid="90" duration="350"/></animation></tile>
 <tile id="59"><objectgroup><object id="1" x="0" y="0" width="16" height="8"/><object id="2" x="8" y="8" width="8" height="8"/></objectgroup><animation><frame tileid="59" duration="350"/><frame tileid="75" duration="350"/><frame tileid="91" duration="350"/></animation></tile>
 <tile id="60"><objectgroup><object id="1" x="0" y="8" width="16" height="8"/></objectgroup><animation><frame tileid="60" duration="350"/><frame tileid="76" duration="350"/><frame tileid="92" duration="350"/></animation></tile>
 <tile id="61"><objectgroup><object id="1" x="0" y="0" width="8" height="8"/><object id="2" x="0" y="8" width="16" height="8"/></objectgroup><animation><frame tileid="61" duration="350"/><frame tileid="77" duration="350"/><frame tileid="93" duration="350"/></animation></tile>
 <tile id="62"><objectgroup><object id="1" x="8" y="0" width="8" height="8"/><object id="2" x="0" y="8" width="16" height="8"/></objectgroup><animation><frame tileid="62" duration="350"/><frame tileid="78" duration="350"/><frame tileid="94" duration="350"/></animation></tile>
 <tile id="63"><objectgroup><object id="1" x="0" y="0" width="16" height="16"/></objectgroup><animation><frame tileid="63" duration="350"/><frame tileid="79" duration="350"/><frame tileid="95" duration="350"/></animation></tile>
 <tile id="109"><objectgroup><object id="1" x="0" y="0" width="16" height="16"/></objectgroup><animation><frame tileid="109" duration="350"/><frame tileid="110" duration="350"/><frame tileid="111" duration="350"/></animation></tile>
 <wangsets>
  <wangset name="land" type="corner" tile="0">
   <wangcolor name="grass" color="#3f8a55" tile="-1" probability="1"/>
   <wangcolor name="path" color="#d9a066" tile="-1" probability="1"/>
   <wangcolor name="thicket" color="#1c3a44" tile="-1" probability="1"/>
   <wangcolor name="pond" color="#2f6aa8" tile="-1" probability="1"/>
   <wangtile tileid="0" wangid="0,1,0,1,0,1,0,1"/>
   <wangtile tileid="1" wangid="0,1,0,1,0,1,0,1"/>
   <wangtile tileid="2" wangid="0,1,0,1,0,1,0,1"/>
   <wangtile tileid="3" wangid="0,1,0,1,0,1,0,1"/>
   <wangtile tileid="4" wangid="0,1,0,1,0,1,0,1"/>
   <wangtile tileid="17" wangid="0,1,0,1,0,1,0,2"/>
   <wangtile tileid="18" wangid="0,2,0,1,0,1,0,1"/>
   <wangtile tileid="19" wangid="0,2,0,1,0,1,0,2"/>
   <wangtile tileid="20" wangid="0,1,0,1,0,2,0,1"/>
   <wangtile tileid="21" wangid="0,1,0,1,0,2,0,2"/>
   <wangtile tileid="22" wangid="0,2,0,1,0,2,0,1"/>
   <wangtile tileid="23" wangid="0,2,0,1,0,2,0,2"/>
   <wangtile tileid="24" wangid="0,1,0,2,0,1,0,1"/>
   <wangtile tileid="25" wangid="0,1,0,2,0,1,0,2"/>
   <wangtile tileid="26" wangid="0,2,0,2,0,1,0,1"/>
   <wangtile tileid="27" wangid="0,2,0,2,0,1,0,2"/>
   <wangtile tileid="28" wangid="0,1,0,2,0,2,0,1"/>
   <wangtile tileid="29" wangid="0,1,0,2,0,2,0,2"/>
   <wangtile tileid="30" wangid="0,2,0,2,0,2,0,1"/>
   <wangtile tileid="31" wangid="0,2,0,2,0,2,0,2"/>
   <wangtile tileid="33" wangid="0,1,0,1,0,1,0,3"/>
   <wangtile tileid="34" wangid="0,3,0,1,0,1,0,1"/>
   <wangtile tileid="35" wangid="0,3,0,1,0,1,0,3"/>
   <wangtile tileid="36" wangid="0,1,0,1,0,3,0,1"/>
   <wangtile tileid="37" wangid="0,1,0,1,0,3,0,3"/>
   <wangtile tileid="38" wangid="0,3,0,1,0,3,0,1"/>
   <wangtile tileid="39" wangid="0,3,0,1,0,3,0,3"/>
   <wangtile tileid="40" wangid="0,1,0,3,0,1,0,1"/>
   <wangtile tileid="41" wangid="0,1,0,3,0,1,0,3"/>
   <wangtile tileid="42" wangid="0,3,0,3,0,1,0,1"/>
   <wangtile tileid="43" wangid="0,3,0,3,0,1,0,3"/>
   <wangtile tileid="44" wangid="0,1,0,3,0,3,0,1"/>
   <wangtile tileid="45" wangid="0,1,0,3,0,3,0,3"/>
   <wangtile tileid="46" wangid="0,3,0,3,0,3,0,1"/>
   <wangtile tileid="47" wangid="0,3,0,3,0,3,0,3"/>
   <wangtile tileid="49" wangid="0,1,0,1,0,1,0,4"/>
   <wangtile tileid="50" wangid="0,4,0,1,0,1,0,1"/>
   <wangtile tileid="51" wangid="0,4,0,1,0,1,0,4"/>
   <wangtile tileid="52" wangid="0,1,0,1,0,4,0,1"/>
   <wangtile tileid="53" wangid="0,1,0,1,0,4,0,4"/>
   <wangtile tileid="54" wangid="0,4,0,1,0,4,0,1"/>
   <wangtile tileid="55" wangid="0,4,0,1,0,4,0,4"/>
   <wangtile tileid="56" wangid="0,1,0,4,0,1,0,1"/>
   <wangtile tileid="57" wangid="0,1,0,4,0,1,0,4"/>
   <wangtile tileid="58" wangid="0,4,0,4,0,1,0,1"/>
   <wangtile tileid="59" wangid="0,4,0,4,0,1,0,4"/>
   <wangtile tileid="60" wangid="0,1,0,4,0,4,0,1"/>
   <wangtile tileid="61" wangid="0,1,0,4,0,4,0,4"/>
   <wangtile tileid="62" wangid="0,4,0,4,0,4,0,1"/>
   <wangtile tileid="63" wangid="0,4,0,4,0,4,0,4"/>
  </wangset>
 </wangsets>
</tileset>
