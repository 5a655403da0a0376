<!-- Particles: streams for a fire, its smoke and the snow, and bursts for fireworks. -->
<game title="Particles" size="960 600">
  <control name="launch" keys="mouse_left"/>
  <particles name="snow" life="9" speed="50 90" direction="100" spread="25" size="5" size_variety="0.7" color="#ffffffb0"/>
  <particles name="smoke" life="2 3.5" speed="40 70" spread="25" gravity="-12 0" shape="glow" size="40 150"
             color="#8890b000 #8890b040 #8890b000"/>
  <particles name="flame" life="0.5 1" speed="40 90" spread="40" gravity="0 -160" shape="glow" size="44 54 10"
             color="#ffa03060 #ff501070 #80100000" blend="add"/>
  <particles name="trail" life="0.3 0.6" speed="0 25" size="4 0" color="#ffe9a0 #ff7a20" blend="add"/>
  <particles name="star" life="1 1.8" speed="120 330" damping="2" gravity="0 70" shape="spark" size="24 16 6"
             color="white white #ffffff00" blend="add"/>

  <template name="rocket" y="520" vy="-480">
    <var name="top" value="{random(110, 260)}"/>
    <emitter particles="trail" rate="160"/>
    <on event="tick" if="self.y le self.top">
      <burst particles="star" count="150" tint="hsl({random(0, 360)} 95% 68%)"/><destroy/>
    </on>
  </template>

  <scene name="main">
    <entity x="480" y="300">
      <shape box="960 600" gradient="linear-gradient(#070a20, #28306c)"/><bloom intensity="0.8"/>
    </entity>
    <entity>
      <shape path="M0,500 C200,450 380,520 560,500 S820,460 960,490 V600 H0Z"
             colors="240,535 #ffc090; 20,520 #56609c; 480,560 #6670ac; 900,540 #3c4684"/>
    </entity>
    <entity x="240" y="540" angle="14"><shape box="84 13" corner="6" fill="#4c2c28"/></entity>
    <entity x="240" y="540" angle="-14"><shape box="84 13" corner="6" fill="#6b4238"/></entity>
    <entity x="240" y="470"><emitter particles="smoke" rate="9" warm="true"/></entity>
    <entity x="240" y="526"><emitter particles="flame" rate="60" box="40 6" warm="true"/></entity>
    <entity x="540" y="-10"><emitter particles="snow" rate="40" box="1100 2" warm="true"/></entity>
    <entity layer="hud" x="480" y="36"><text value="Click for a firework" size="20" fill="#8b98c4"/></entity>
    <on event="timer" after="0.1" every="0.9"><spawn extends="rocket" x="{random(420, 860)}" vx="{random(-60, 60)}"/></on>
    <on event="press" control="launch">
      <spawn name="mine" extends="rocket" x="{mouse_x()}"><var name="top" value="{mouse_y()}"/></spawn>
    </on>
  </scene>

  <test name="a rocket climbs to the pointer, and bursts there">
    <point x="300" y="200"/><press control="launch"/><wait seconds="0.6"/>
    <expect that="mine.x == 300 and 200 lt mine.y lt 260"/>
    <wait seconds="0.2"/>
    <expect that="not mine"/>
  </test>
</game>
